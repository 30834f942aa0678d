"""The scorer's entry point, which takes a batch of (profile, protein) pairs."""

from nanotext_core.annotation.jit import Float32Array, Float64Array, Int8Array, Int64Array, Uint16Array
from nanotext_core.annotation.jit.extensions import entry_point, make_workspace_loader, offset_pointer
from nanotext_core.annotation.jit.float_simd import flush_to_zero
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.kernels.domains import define_domains
from nanotext_core.annotation.search.kernels.forward import make_target
from nanotext_core.annotation.search.kernels.null2 import compute_bias_odds
from nanotext_core.annotation.search.kernels.profile import compute_shape, load_profile

_load_workspace = make_workspace_loader(layout.Workspace)


@entry_point
def score_pairs(
    emissions: Uint16Array,
    transitions: Uint16Array,
    probabilities: Float32Array,
    first_rows: Int64Array,
    compositions: Float32Array,
    background: Float64Array,
    residues: Int8Array,
    pairs: Int64Array,
    min_scores: Float64Array,
    pair_count: int,
    workspace_addresses: Int64Array,
    results: Float64Array,
    domains: Float64Array,
    capacity: int,
) -> int:
    """Fill the zeroed `results` (pairs, RESULT_SIZE) and `domains` (capacity, DOMAIN_SIZE).

    A row of `pairs` is (profile, protein start, protein length); those of one profile should be adjacent.
    A pair whose Forward score is below its entry of `min_scores` has no domains. Return the domain count.
    """
    work, count, loaded_profile, is_supported = _load_workspace(workspace_addresses), 0, -1, False
    flush_to_zero(True)
    for pair in range(pair_count):
        profile, start, length = pairs[3 * pair], pairs[3 * pair + 1], pairs[3 * pair + 2]
        row, result = first_rows[profile], offset_pointer(results, pair * layout.RESULT_SIZE)
        shape = compute_shape(first_rows[profile + 1] - row - 1)
        if profile != loaded_profile:
            emission_costs = offset_pointer(emissions, row * layout.RESIDUE_COUNT)
            transition_costs = offset_pointer(transitions, row * layout.TRANSITION_COUNT)
            is_supported = shape.nodes <= layout.MAX_NODES and load_profile(
                work, shape, emission_costs, transition_costs, probabilities, background
            )
            loaded_profile = profile
        protein = make_target(residues, start, start + length, length, 1)
        output, added = offset_pointer(domains, count * layout.DOMAIN_SIZE), -1
        if is_supported:
            added = define_domains(work, shape, protein, min_scores[pair], result, output, capacity - count)
        result[layout.FALLBACK] = added < 0
        for domain in range(added):
            output[domain * layout.DOMAIN_SIZE + layout.PAIR] = pair
        if added > 0:
            composition = offset_pointer(compositions, profile * layout.RESIDUE_COUNT)
            result[layout.BIAS_ODDS] = compute_bias_odds(protein, shape.nodes, composition, background)
            count += added
    flush_to_zero(False)
    return count
