"""Parsing the names in label tables, and resolving them to lineages in the corpus's taxonomy."""

from collections.abc import Iterable, Mapping, Sequence

from nanotext_core.core.lineages import FAMILY, GENUS, SPECIES, Lineage, normalize_taxon_name
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.reference.count_index import count_shared_ranks

_NO_EPITHET = frozenset({"", "sp", "sp.", "spp.", "bacterium", "archaeon"})


def parse_genus(name: str) -> str:
    return name.partition(" ")[0]


def parse_binomial(name: str) -> str:
    """
    >>> parse_binomial("Bacillus subtilis 168"), parse_binomial("Bacillus sp. X7"), parse_binomial("Bacillus")
    ('Bacillus subtilis', '', '')
    """
    genus, epithet, *_ = *name.split(" "), ""
    return f"{genus} {epithet}" if is_epithet(epithet) else ""


def is_epithet(word: str) -> bool:
    return word not in _NO_EPITHET


def resolve_name_lineages(
    names: Sequence[str], corpus: Corpus, other_genera: Mapping[str, Lineage] | None = None
) -> list[Lineage]:
    """Return the lineage of each name's type strain, else of its genome, else of GTDB's genus of that name.

    `other_genera` gives the lineages of genus names that GTDB does not use.
    """
    pairs = zip(corpus.aliases, corpus.labels, strict=True)
    known = {name: label.lineage for aliases, label in pairs if label.lineage for name in aliases}
    known |= corpus.species_lineages
    genera = dict(other_genera or {}) | {
        normalize_taxon_name(taxa[GENUS]): taxa[:SPECIES]
        for taxa in known.values()
        if len(taxa) > GENUS and "_" not in taxa[GENUS][3:]
    }
    return [known.get(name) or genera.get(parse_genus(name), ()) for name in names]


def compute_genus_consensus_lineages(corpus: Corpus) -> dict[str, Lineage]:
    """Return, for each genus name, the ranks on which the GTDB lineages of all its species agree."""
    known = [(normalize_taxon_name(label.species), label.lineage) for label in corpus.labels]
    common: dict[str, Lineage] = {}
    strain_lineages = map_to_corpus_release(corpus, corpus.species_lineages.values())
    strains = zip(corpus.species_lineages, strain_lineages, strict=True)
    for name, taxa in [*known, *strains]:
        if len(taxa) > FAMILY:
            consensus = common.setdefault(genus := parse_genus(name), taxa[:SPECIES])
            common[genus] = consensus[: count_shared_ranks(consensus, taxa)]
    return common


def map_to_corpus_release(corpus: Corpus, lineages: Iterable[Lineage]) -> tuple[Lineage, ...]:
    """Map lineages to the corpus's GTDB release: the lowest taxon in the corpus determines those above."""
    known = {label.lineage[:depth] for label in corpus.labels for depth in range(1, SPECIES + 1)}
    ancestry = {taxa[-1]: taxa for taxa in sorted(known) if taxa}
    mapped = []
    for taxa in lineages:
        head = next((ancestry[taxon] for taxon in reversed(taxa) if taxon in ancestry), ())
        mapped.append(head + taxa[len(head) :])
    return tuple(mapped)
