"""The trait atlas: one searchable page, of the model's reference species or of a user's genomes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.model import Model
from nanotext_core.io.streams import PathLike
from nanotext_core.predictors.traits.atlas import (
    MISSING_PRECISION,
    NO_RECORD,
    FeatureImportance,
    encode_signed_percent,
)
from nanotext_core.predictors.traits.calls import VIEW_NAMES
from nanotext_core.predictors.traits.model import MIN_PRECISION, TraitModel
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.report.formatting import format_trait
from nanotext_core.report.pages import compress_data, get_matching_model, write_page
from nanotext_core.report.results import Results

TITLE = "Trait atlas"
_VIEW_DESCRIPTIONS = {
    "composition": "the shares of the amino acids in all proteins",
    "repertoire": "which protein domain families are present",
    "cooccurrence": "the microbes that its genus is found with in environmental samples",
    "neighbourhood": "which domain families lie near each other on the genome",
    "translation": "how well the codons of each family suit fast translation",
    "vector": "the genome's nanotext vector",
    "orthologs": "which COG or KO families are present",
    "kernel": "the overall similarity of its domains to those of organisms with a record",
    "markers": "a few domain families that mark the trait",
    "full_library": "marker families from all of Pfam, for genomes searched with it",
    "text": "words in one collection of texts about the species; shown for comparison, and not fused",
    "kin": "the records of its likely relatives",
}


@dataclass(frozen=True, eq=False)
class _TraitGrid:
    """Arrays of shape (organisms, traits), encoded as in `traits.atlas.Atlas`."""

    organisms: Sequence[str]
    lineages: Sequence[str]
    traits: Sequence[str]
    fused: NDArray[np.int8]
    recorded: NDArray[np.int8]
    views: dict[str, NDArray[np.int8]]


def write_atlas(
    results: Results | None, path: PathLike | None, model: Model, title: str | None = None
) -> None:
    """Write the atlas of `results` or, if that is None, of the model's reference species."""
    grid = _build_result_grid(results) if results else _build_reference_grid(model)
    matching_model = get_matching_model(results, model) if results else model
    views = {name: values for name, values in grid.views.items() if (values != MISSING_PRECISION).any()}
    labels = [format_trait(trait) for trait in grid.traits]
    names = {"organisms": grid.organisms, "lineages": grid.lineages, "traits": grid.traits, "labels": labels}
    min_percent, features = round(100 * MIN_PRECISION), _get_top_features(matching_model)
    is_negative = (grid.fused <= -min_percent) & (grid.fused != MISSING_PRECISION)
    masks = grid.fused >= min_percent, is_negative, grid.recorded != NO_RECORD
    trait_rows = zip(labels, *(mask.sum(axis=0).tolist() for mask in masks), grid.traits, strict=True)
    context = {
        "title": title or TITLE,
        "results": results,
        "organism_count": len(grid.organisms),
        "min_percent": min_percent,
        "views": {name: _VIEW_DESCRIPTIONS.get(name.partition(":")[0], name) for name in views},
        "traits": sorted(trait_rows, key=lambda row: str(row[0]).casefold()),
        "features": features,
        "names": compress_data(json.dumps({**names, "views": list(views)}).encode()),
        "values": compress_data(np.stack([grid.fused, grid.recorded, *views.values()]).tobytes()),
    }
    write_page("atlas", path, matching_model, context)


def _build_reference_grid(model: Model) -> _TraitGrid:
    trait_model = model.load_part("traits", TraitModel)
    if (atlas := trait_model.atlas) is None:
        raise NanotextError(f"{model.path} has no atlas of its reference species: give a trait table")
    lineages = model.load_part("reference", CountIndex).lineages
    order = sorted(range(len(atlas.species)), key=atlas.species.__getitem__)
    return _TraitGrid(
        [atlas.species[row] for row in order],
        [lineages[atlas.reference_rows[row]] for row in order],
        trait_model.traits,
        atlas.fused_precisions[order],
        atlas.labels[order],
        dict(zip(atlas.view_names, atlas.view_precisions[:, order], strict=True)),
    )


def _build_result_grid(results: Results) -> _TraitGrid:
    genomes = [genome for genome in results.genomes if genome.traits]
    if not genomes:
        raise NanotextError("an atlas needs trait calls: add a table of `nanotext traits` to the inputs")
    traits = list(dict.fromkeys(row.trait for genome in genomes for row in genome.traits))
    column = {trait: index for index, trait in enumerate(traits)}
    get_precisions = attrgetter("precision", *VIEW_NAMES)
    layers = np.full((1 + len(VIEW_NAMES), len(genomes), len(traits)), MISSING_PRECISION, np.int8)
    for index, genome in enumerate(genomes):
        calls = [row for row in genome.traits if (row.leaning or row.call) in ("yes", "no")]
        if calls:
            values = np.array([get_precisions(row) for row in calls], np.float32).T
            is_positive = np.array([(row.leaning or row.call) == "yes" for row in calls])
            columns = [column[row.trait] for row in calls]
            layers[:, index, columns] = encode_signed_percent(values * is_positive, values * ~is_positive)
    ids, lineages = [genome.id for genome in genomes], [genome.lineage for genome in genomes]
    views = dict(zip(VIEW_NAMES, layers[1:], strict=True))
    return _TraitGrid(ids, lineages, traits, layers[0], np.full_like(layers[0], NO_RECORD), views)


def _get_top_features(model: Model | None) -> dict[str, list[FeatureImportance]]:
    if model is None or "traits" not in model.parts:
        return {}
    trait_model = model.load_part("traits", TraitModel)
    atlas = trait_model.atlas
    return {trait: atlas.get_top_features(index) for index, trait in enumerate(trait_model.traits) if atlas}
