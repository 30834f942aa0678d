"""The feature matrices of the forest views. A genome that lacks a view has a row of NaN."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices, Loci, Mask, get_residue_counts
from nanotext_core.core.lineages import GENUS, normalize_taxon_name
from nanotext_core.core.records import AMINO_ACIDS
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.predictors.traits.full_library import FullLibrary
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood

FOREST_VIEWS = (
    "composition",
    "repertoire",
    "cooccurrence",
    "neighbourhood",
    "translation",
    "vector",
    "orthologs",
)
MIN_EXAMPLES_PER_VIEW = 12
_RESIDUE_SETS = (*AMINO_ACIDS, "IVYWREL", "DE", "KR", "DEKR", "STNQ", "GARP", "FYMINK", "FWY", "AVILM")
_RESIDUE_MATRIX = np.array([[acid in acids for acids in _RESIDUE_SETS] for acid in AMINO_ACIDS], np.float32)
_MIN_VECTOR_FRACTION = 0.7  # observed; the vector view is calibrated on complete genomes only
_MIN_LOCI = 100
_WINDOW_SIZE, _MAX_DISTANCE_KB = 5, 20.0  # limits for two domains to count as neighbours
_MAX_PAIRS, _MAX_BIAS_FAMILIES, _MAX_COOCCURRENCE_GENERA, _MAX_ORTHOLOGS = 1500, 600, 128, 4000
_MAX_SELECTION_GENOMES = 2000  # used to select the pairs and the codon bias families
_MIN_SAMPLES_PER_GENUS = 3


@dataclass(frozen=True, eq=False)
class ViewInputs:
    """A row for each genome. Family indices, also those in `loci`, refer to the reference's families."""

    sqrt_counts: Floats  # (genomes, families), imputed for the complete genome
    residue_counts: Floats  # (genomes, amino acids): counts or fractions; zeros if unknown
    nearest_reference_rows: Indices  # (genomes,); determines the genus for co-occurrence
    loci: Sequence[Loci]
    vectors: Floats  # (genomes, dimensions); zeros if unknown
    orthologs: Sequence[Set[str]]
    library_presence: Floats  # (genomes, full library families): probabilities
    library_searched: Mask  # (genomes, full library families)


def build_view_inputs(
    neighbourhood: Neighbourhood,
    loci: Sequence[Loci],
    vectors: Floats,
    orthologs: Sequence[Set[str]],
    library: FullLibrary,
    library_counts: Floats,
    library_searched: Mask,
) -> ViewInputs:
    return ViewInputs(
        neighbourhood.imputed_sqrt_counts,
        get_residue_counts(neighbourhood.composition),
        neighbourhood.neighbours[:, 0],
        loci,
        vectors * (neighbourhood.observed_fraction >= _MIN_VECTOR_FRACTION)[:, None],
        orthologs,
        library.estimate_presence(library_counts, library_searched, neighbourhood.completeness),
        library_searched,
    )


def has_view(features: Floats) -> Mask:
    return np.asarray(~np.isnan(features[:, 0]))


@dataclass(frozen=True, eq=False)
class ViewEncoder:
    family_pairs: Annotated[Indices, StoredKey("pairs")]  # (pairs, 2)
    codon_bias_families: Annotated[Indices, StoredKey("translated")]
    mean_codon_bias: Annotated[Floats, StoredKey("usual_bias")]  # (codon_bias_families,)
    cooccurrence_genera: Annotated[tuple[str, ...], StoredKey("partners")]
    cooccurrence: NDArray[np.float16]  # (sampled genera + 1, cooccurrence_genera); the last row is NaN
    genus_rows: Indices  # (reference genomes + 1,): rows of `cooccurrence`
    orthologs: tuple[str, ...]

    def encode_view(self, view: str, inputs: ViewInputs) -> Floats:
        """Return the matrix (genomes, features) of one of the FOREST_VIEWS."""
        match view:
            case "composition":
                counts = inputs.residue_counts
                return _divide_rows(counts @ _RESIDUE_MATRIX, counts.sum(axis=1))
            case "repertoire":
                return (inputs.sqrt_counts >= 0.5).astype(np.float32)
            case "cooccurrence":
                # Clipping maps genomes that were added to the reference after training to the NaN row.
                rows = self.genus_rows.take(inputs.nearest_reference_rows, mode="clip")
                return self.cooccurrence[rows].astype(np.float32)
            case "neighbourhood":
                return _stack_rows(list(map(self._encode_proximity, inputs.loci)), len(self.family_pairs))
            case "translation":
                return _stack_rows(list(map(self._encode_codon_bias, inputs.loci)), len(self.mean_codon_bias))
            case "vector":
                return _divide_rows(inputs.vectors, np.linalg.norm(inputs.vectors, axis=1))
        return _stack_rows(list(map(self._encode_orthologs, inputs.orthologs)), len(self.orthologs))

    def get_feature_names(self, view: str, domains: Sequence[str]) -> Sequence[str]:
        """Return the column names of `view`; none for the vector, whose axes are not interpretable."""
        return {
            "composition": [f"share of {acids}" for acids in _RESIDUE_SETS],
            "repertoire": domains,
            "cooccurrence": [f"found with {genus}" for genus in self.cooccurrence_genera],
            "neighbourhood": [f"{domains[left]} near {domains[right]}" for left, right in self.family_pairs],
            "translation": [f"codon bias of {domains[family]}" for family in self.codon_bias_families],
            "orthologs": self.orthologs,
        }.get(view, ())

    @cached_property
    def _pair_lookup(self) -> tuple[Indices, NDArray[np.int16]]:
        """Each family's compact index (0 if it is in no pair), and the column (or -1) of two such indices."""
        paired_families, inverse = np.unique(self.family_pairs, return_inverse=True)
        compact_indices = np.zeros(paired_families.max(initial=0) + 2, np.intp)
        compact_indices[paired_families] = np.arange(1, len(paired_families) + 1)
        columns = np.full((len(paired_families) + 1,) * 2, -1, np.int16)
        left, right = inverse.reshape(-1, 2).T + 1
        columns[left, right] = columns[right, left] = np.arange(len(self.family_pairs))
        return compact_indices, columns

    def _encode_proximity(self, loci: Loci) -> Floats | None:
        """Return each pair's log proximity: 0 if it is distant, on different contigs, or absent."""
        if len(loci) < _MIN_LOCI or np.isnan(loci["kb"]).all():
            return None
        compact_indices, column_table = self._pair_lookup
        indices = compact_indices.take(loci["family"], mode="clip")
        # The extra last element takes the distances of all pairs that have no column.
        min_distances = np.full(len(self.family_pairs) + 1, _MAX_DISTANCE_KB, np.float32)
        for offset, distances in _iter_distances(loci):
            columns = column_table.take(indices[:-offset] * len(column_table) + indices[offset:])
            np.minimum.at(min_distances, columns.astype(np.intp), distances)
        return np.asarray(np.log(np.float32(_MAX_DISTANCE_KB + 1) / (min_distances[:-1] + 1)))

    def _encode_codon_bias(self, loci: Loci) -> Floats | None:
        """Impute absent families by their mean, so that this view is independent of the repertoire."""
        if (bias := _compute_family_bias(loci, int(self.codon_bias_families.max(initial=0)) + 1)) is None:
            return None
        bias = bias[self.codon_bias_families]
        return np.where(np.isnan(bias), self.mean_codon_bias, bias)

    @cached_property
    def _ortholog_columns(self) -> dict[str, int]:
        return {family: column for column, family in enumerate(self.orthologs)}

    def _encode_orthologs(self, families: Set[str]) -> Floats | None:
        columns = [self._ortholog_columns[family] for family in families if family in self._ortholog_columns]
        return np.bincount(columns, minlength=len(self.orthologs)).astype(np.float32) if columns else None


def _divide_rows(matrix: Floats, divisors: Floats) -> Floats:
    return np.asarray(matrix / np.where(divisors > 0, divisors, np.float32(np.nan))[:, None])


def _stack_rows(rows: Sequence[Floats | None], column_count: int) -> Floats:
    matrix = np.full((len(rows), max(column_count, 1)), np.nan, np.float32)
    for index, row in enumerate(rows):
        if row is not None and column_count:
            matrix[index] = row
    return matrix


def _iter_distances(loci: Loci) -> Iterator[tuple[int, Floats]]:
    """Yield each offset in the window, with the capped distances in kb from locus i to locus i + offset."""
    contig, gene, kb = (np.ascontiguousarray(loci[name]) for name in ("contig", "gene", "kb"))
    for offset in range(1, _WINDOW_SIZE + 1):
        is_linked = (contig[offset:] == contig[:-offset]) & (gene[offset:] != gene[:-offset])
        distances = np.fmin(np.abs(kb[offset:] - kb[:-offset]), _MAX_DISTANCE_KB)
        yield offset, np.where(is_linked, distances, np.float32(_MAX_DISTANCE_KB))


def _compute_family_bias(loci: Loci, family_count: int) -> Floats | None:
    """Return the maximum codon bias among each family's genes, as a z-score within the genome."""
    bias = np.ascontiguousarray(loci["codon_bias"])
    is_known = ~np.isnan(bias)
    if len(bias := bias[is_known]) < _MIN_LOCI:
        return None
    maxima = np.full(family_count + 1, -np.inf, np.float32)
    np.maximum.at(maxima, np.minimum(loci["family"], family_count).astype(np.intp)[is_known], bias)
    maxima[np.isinf(maxima)] = np.nan
    return np.asarray((maxima[:family_count] - bias.mean()) / (bias.std() + np.float32(1e-6)))


def fit_view_encoder(
    reference: CountIndex, inputs: ViewInputs, occurrence: Mapping[str, Set[str]]
) -> ViewEncoder:
    """Select the commonest families for codon bias, and the pairs and orthologs that vary most."""
    family_count = len(reference.families)
    genome_loci = [loci for loci in inputs.loci if len(loci) >= _MIN_LOCI][:_MAX_SELECTION_GENOMES]
    biases = _stack_rows([_compute_family_bias(loci, family_count) for loci in genome_loci], family_count)
    counts = (~np.isnan(biases)).sum(axis=0)
    families = np.sort(np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:_MAX_BIAS_FAMILIES])
    ortholog_counts = Counter(family for orthologs in inputs.orthologs for family in orthologs)
    half_count = sum(map(bool, inputs.orthologs)) / 2
    ranked = sorted(ortholog_counts, key=lambda family: (abs(ortholog_counts[family] - half_count), family))
    return ViewEncoder(
        _select_variable_pairs(genome_loci, family_count),
        families,
        np.divide(np.nansum(biases[:, families], axis=0), counts[families], dtype=np.float32),
        *_compute_cooccurrence(reference, occurrence),
        tuple(ranked[:_MAX_ORTHOLOGS]),
    )


def _select_variable_pairs(genome_loci: Sequence[Loci], family_count: int) -> Indices:
    """Return the family pairs (pairs, 2) that are neighbours in closest to half of the genomes."""
    codes = [np.zeros(0, np.intp)]
    for loci in genome_loci:
        genome_codes, families = [], loci["family"].astype(np.intp)
        for offset, distances in _iter_distances(loci):
            low, high = np.sort([families[:-offset], families[offset:]], axis=0)
            genome_codes.append((low * family_count + high)[distances < _MAX_DISTANCE_KB])
        codes.append(np.unique(np.concatenate(genome_codes)))
    pairs, genome_counts = np.unique(np.concatenate(codes), return_counts=True)
    selected = pairs[np.argsort(np.abs(genome_counts - len(genome_loci) / 2), kind="stable")[:_MAX_PAIRS]]
    return np.column_stack(np.divmod(np.sort(selected), family_count))


def _compute_cooccurrence(
    reference: CountIndex, occurrence: Mapping[str, Set[str]]
) -> tuple[tuple[str, ...], NDArray[np.float16], Indices]:
    """Correlate the presence in samples of each reference genus with that of the most widespread genera."""
    sampled = sorted(genus for genus, samples in occurrence.items() if len(samples) >= _MIN_SAMPLES_PER_GENUS)
    widespread = sorted(sampled, key=lambda genus: -len(occurrence[genus]))[:_MAX_COOCCURRENCE_GENERA]
    genera = [normalize_taxon_name(taxa[GENUS]) if len(taxa) > GENUS else "" for taxa in reference.taxa]
    rows = {genus: row for row, genus in enumerate(sorted({*genera} & {*sampled}))}
    samples = sorted({sample for genus in sampled for sample in occurrence[genus]})
    columns = {sample: column for column, sample in enumerate(samples)}
    presence = np.zeros((len(rows) + len(widespread), max(len(samples), 1)), np.float32)
    for row, genus in enumerate([*rows, *widespread]):
        presence[row, [columns[sample] for sample in occurrence[genus]]] = 1
    standardized = normalize_rows(presence - presence.mean(axis=1, keepdims=True))
    correlations = np.round(standardized[: len(rows)] @ standardized[len(rows) :].T, 2)
    table = _stack_rows([*correlations, None], len(widespread)).astype(np.float16)
    return tuple(widespread), table, np.array([rows.get(genus, -1) for genus in [*genera, ""]])
