"""Searches by HMMER itself, for the exhaustive mode and the HMMER fallback."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pyhmmer.easel import DigitalSequenceBlock, TextSequence
from pyhmmer.plan7 import Pipeline, TopHits

from nanotext_core.annotation.search.library import Library
from nanotext_core.annotation.search.significance import DATABASE_SIZE
from nanotext_core.pfam.hmm import AMINO_ALPHABET
from nanotext_core.pfam.overlaps import Hit


def digitize_proteins(proteins: Mapping[int, bytes]) -> DigitalSequenceBlock[Any]:
    texts = (TextSequence(name=str(index), sequence=protein.decode()) for index, protein in proteins.items())
    return DigitalSequenceBlock(AMINO_ALPHABET, (text.digitize(AMINO_ALPHABET) for text in texts))


def run_hmmsearch(library: Library, searches: Iterable[tuple[int, DigitalSequenceBlock[Any]]]) -> list[Hit]:
    """Return what `hmmsearch --cut_ga` finds for each (profile, proteins) of `searches`."""
    pipeline: Pipeline[Any] = Pipeline(AMINO_ALPHABET, bit_cutoffs="gathering", Z=DATABASE_SIZE)
    hits = list[Hit]()
    for profile, proteins in searches:
        with library.lock_profile(profile) as query:
            matches = pipeline.search_hmm(query, proteins)
        hits.extend(extract_hits(profile, matches))
    return hits


def extract_hits(profile: int, matches: TopHits[Any]) -> Iterator[Hit]:
    """Yield the domains that pass both gathering thresholds. Each protein's name must be its index."""
    for match in matches:
        for domain in match.domains:
            if match.included and domain.included:
                alignment = domain.alignment
                location = int(match.name), alignment.target_from, alignment.target_to
                extents = domain.env_from, domain.env_to, alignment.hmm_from, alignment.hmm_to
                yield Hit(*location, profile, domain.score, domain.i_evalue, *extents)
