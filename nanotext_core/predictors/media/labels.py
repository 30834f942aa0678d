"""Links between organisms and media: from culture records, and from the names of the media."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from nanotext_core.core.features import Indices
from nanotext_core.core.lineages import GENUS, Lineage, normalize_taxon_name
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.formats.labels.media import Culture, Medium
from nanotext_core.io.id_matching import IdIndex
from nanotext_core.numerics.sparse import build_indicator_matrix, normalize_row_sums
from nanotext_core.reference.species_names import (
    compute_genus_consensus_lineages,
    is_epithet,
    map_to_corpus_release,
    resolve_name_lineages,
)
from nanotext_core.reference.taxon_labels import Labels

log = logging.getLogger(__name__)

_RANK_SUFFIX = re.compile(r"(?:i?ota|i{1,2}a|i?ales|i?aceae)$")
_UNCULTURED = re.compile(r"^uncultured\s+", re.IGNORECASE)
_MIN_STEM_LENGTH = 7  # shorter stems are too often ordinary words


@dataclass(frozen=True, eq=False)
class MediaLabels(Labels):
    """One row per organism. `values` (organisms, 1) is 1 for an organism that has a culture record."""

    taxa: tuple[Lineage, ...]
    strain_counts: csr_array  # (organisms, media): strains on record
    name_matches: csr_array  # (organisms, media): 1 where the medium is named after the organism

    def take(self, rows: Indices) -> Self:
        names, taxa = tuple(self.names[row] for row in rows), tuple(self.taxa[row] for row in rows)
        return type(self)(names, self.values[rows], taxa, self.strain_counts[rows], self.name_matches[rows])

    def resolve_lineages(self, corpus: Corpus) -> list[Lineage]:
        return list(self.taxa)

    @cached_property
    def medium_fractions(self) -> csr_array:
        """Weights (organisms, media) that sum to 1 for a species, whatever its number of strains."""
        return normalize_row_sums(self.strain_counts.sqrt())

    def build_species_indicator(self, corpus: Corpus) -> csr_array:
        """Return a matrix (genomes, organisms) with 1 for the genome's species under any of its names."""
        row_by_name = {name: row for row, name in enumerate(self.names)}
        rows: dict[str, set[int]] = {}
        for species, aliases in zip(corpus.species, corpus.aliases, strict=True):
            rows.setdefault(species, set()).update(row_by_name[key] for key in aliases if key in row_by_name)
        return build_indicator_matrix([sorted(rows[species]) for species in corpus.species], len(row_by_name))


def sort_media_by_frequency(
    media: Mapping[str, Medium], recipes: Iterable[str], cultures: Sequence[Culture]
) -> dict[str, Medium]:
    """Return all media in catalogue order. A medium that is not in `media` gets its id as its name."""
    counts = Counter(culture.medium_id for culture in dict.fromkeys(cultures))
    if media and (missing := [medium for medium in counts if medium not in media]):
        log.warning("%d media on record, such as %r, are not in the table of media", len(missing), missing[0])
    ids = sorted({*counts, *media, *recipes}, key=lambda medium: (-counts[medium], medium))
    return {medium: media.get(medium, Medium(medium)) for medium in ids}


def build_media_labels(
    media: Mapping[str, Medium], cultures: Sequence[Culture], corpus: Corpus
) -> MediaLabels:
    columns, genomes = {medium: index for index, medium in enumerate(media)}, IdIndex(corpus.features.genomes)
    records: dict[str, list[int]] = {}
    for culture in cultures:
        if name := (culture.genome and genomes.find_id(culture.genome)) or _get_organism_name(culture):
            records.setdefault(name, []).append(columns[culture.medium_id])
    matches, higher_taxa = _match_medium_names([medium.name for medium in media.values()], corpus)
    names = tuple(sorted(records.keys() | matches.keys()))
    strain_counts = build_indicator_matrix([records.get(name, []) for name in names], len(media))
    name_matches = build_indicator_matrix([matches.get(name, []) for name in names], len(media))
    has_record = (strain_counts.sum(axis=1)[:, None] > 0).astype(np.float32)
    lineages = resolve_name_lineages(names, corpus, compute_genus_consensus_lineages(corpus))
    taxa = [higher_taxa.get(name, lineage) for name, lineage in zip(names, lineages, strict=True)]
    return MediaLabels(names, has_record, map_to_corpus_release(corpus, taxa), strain_counts, name_matches)


def _get_organism_name(culture: Culture) -> str:
    """Return the species name. Unnamed species get one name per genus and medium, which matches no genome.

    >>> _get_organism_name(Culture("1", organism="Bacillus sp. X7"))
    'Bacillus (on 1)'
    """
    name = normalize_taxon_name(_UNCULTURED.sub("", culture.species or culture.organism))
    genus, _, remainder = name.partition(" ")
    epithet = remainder if culture.species else remainder.partition(" ")[0]
    return f"{genus} {epithet}" if is_epithet(epithet) else genus and f"{genus} (on {culture.medium_id})"


def _match_medium_names(titles: list[str], corpus: Corpus) -> tuple[dict[str, list[int]], dict[str, Lineage]]:
    """Return the media named after each species, genus or higher taxon, and the higher taxa's lineages."""
    lineages = {*corpus.species_lineages.values(), *(label.lineage for label in corpus.labels)}
    species = {*corpus.species_lineages, *(name for aliases in corpus.aliases for name in aliases[1:])}
    genera = {normalize_taxon_name(taxa[GENUS]) for taxa in lineages if len(taxa) > GENUS}
    by_name_or_stem: dict[str, Lineage] = {}
    # A stem matches several ranks: the exact name has priority, then the highest rank.
    for taxa in sorted({taxa[:depth] for taxa in lineages for depth in range(2, GENUS + 1) if taxa[1:]}):
        name = normalize_taxon_name(taxa[-1])
        by_name_or_stem.setdefault(name, taxa)
        by_name_or_stem.setdefault(_RANK_SUFFIX.sub("", name), taxa)
    matches: dict[str, list[int]] = {}
    higher_taxa: dict[str, Lineage] = {}
    for column, title in enumerate(titles):
        words = re.findall(r"[a-z]{3,}", title.lower())
        for word, next_word in zip(map(str.capitalize, words), [*words[1:], ""], strict=False):
            stem = _RANK_SUFFIX.sub("", word)
            if f"{word} {next_word}" in species:
                matches.setdefault(f"{word} {next_word}", []).append(column)
            elif word in genera:
                matches.setdefault(f"{word} (by name)", []).append(column)
            elif stem != word and len(stem) >= _MIN_STEM_LENGTH and stem in by_name_or_stem:
                higher_taxa[word] = by_name_or_stem.get(word, by_name_or_stem[stem])
                matches.setdefault(word, []).append(column)
    return matches, higher_taxa
