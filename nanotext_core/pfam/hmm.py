"""HMMER3 profile files, and the conversion between pyhmmer's profiles and a library's cost tables."""

from __future__ import annotations

import codecs
import logging
import math
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from pyhmmer.easel import Alphabet
from pyhmmer.plan7 import HMM, Background, HMMFile

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.streams import PathLike, open_bytes, write_atomically
from nanotext_core.pfam.clans import ClanInfo, strip_version
from nanotext_core.pfam.library_file import (
    STEPS_PER_BIT,
    ZERO_PROBABILITY_COST,
    PackedProfiles,
    ProfileCatalogue,
    compute_content_digest,
)

log = logging.getLogger(__name__)

AMINO_ALPHABET = Alphabet.amino()
BACKGROUND_FREQUENCIES = np.array(Background(AMINO_ALPHABET).residue_frequencies, np.float64)
DEFAULT_PVALUE = 1e-9  # for profiles without a gathering threshold: about 25 bits, as is usual in Pfam
_CALIBRATED_FLAG = 1 << 7  # HMMER's flag p7H_STATS
PROBABILITY_BY_COST = np.exp2(-np.arange(ZERO_PROBABILITY_COST + 1) / STEPS_PER_BIT).astype(np.float32)
PROBABILITY_BY_COST[ZERO_PROBABILITY_COST] = 0


def read_hmms(path: PathLike) -> Iterator[HMM[Any]]:
    """Yield the profiles of a text or binary HMMER3 file."""
    # HMMER reads in C, where a damaged archive would look like the end of the file.
    with tempfile.NamedTemporaryFile(prefix="nanotext-") as copy:
        with open_bytes(path) as stream:
            copy.write(stream.read(1024).removeprefix(codecs.BOM_UTF8).lstrip())
            shutil.copyfileobj(stream, copy)
        copy.flush()
        try:
            with HMMFile(copy.name, db=False, alphabet=AMINO_ALPHABET) as file:
                yield from file
        except (ValueError, EOFError) as error:
            raise NanotextError(f"{path} is not a whole HMMER3 file of protein profiles ({error})") from error


def get_family(hmm: HMM[Any]) -> str:
    return strip_version(hmm.accession or hmm.name)


def pack_hmms(
    hmms: Iterable[Any], clan_info: Mapping[str, ClanInfo], title: str, credit: str = ""
) -> PackedProfiles:
    entries, emissions, transitions = [], [], []
    default_count = 0
    for hmm in hmms:
        statistics = list(hmm.evalue_parameters.as_vector())
        if min(statistics[1::2]) <= 0:
            raise ValueError(f"profile {hmm.name} is not calibrated; rebuild it with hmmbuild")
        if hmm.composition is None:
            hmm.set_composition()
        default_count += hmm.cutoffs.gathering is None
        tau, slope = statistics[-2:]
        gathering = hmm.cutoffs.gathering or (tau - math.log(DEFAULT_PVALUE) / slope,) * 2
        info = clan_info.get(get_family(hmm), ClanInfo())
        texts = (get_family(hmm), hmm.name, hmm.description or "", info.clan, " ".join(info.nested))
        entries.append((*texts, hmm.M, gathering, statistics, np.array(hmm.composition)))
        emissions.append(_quantize_costs(np.asarray(hmm.match_emissions)))
        transitions.append(_quantize_costs(np.asarray(hmm.transition_probabilities)))
    if not entries:
        raise ValueError("no profiles to keep")
    accessions, names, descriptions, clans, nested, lengths, *numbers = zip(*entries, strict=True)
    [(family, copies)] = Counter[str](accessions).most_common(1)
    if copies > 1:
        raise ValueError(f"{copies} profiles of {family}; a family may have only one")
    if default_count:
        log.warning("%d profiles have no gathering threshold; using P <= %g", default_count, DEFAULT_PVALUE)
    sizes, arrays = np.array(lengths, np.int32), (np.array(column, np.float32) for column in numbers)
    catalogue = ProfileCatalogue(accessions, names, descriptions, clans, nested, sizes, *arrays)
    tables = np.concatenate(emissions), np.concatenate(transitions)
    return PackedProfiles(title, credit, catalogue, *tables, compute_content_digest(catalogue, *tables))


def unpack_hmm(profiles: PackedProfiles, index: int, first_row: int) -> HMM[Any]:
    catalogue = profiles.catalogue
    hmm: Any = HMM(AMINO_ALPHABET, int(catalogue.lengths[index]), catalogue.names[index])
    rows = slice(first_row, first_row + hmm.M + 1)
    emissions, transitions = np.asarray(hmm.match_emissions), np.asarray(hmm.transition_probabilities)
    PROBABILITY_BY_COST.take(profiles.emissions[rows], out=emissions, mode="clip")
    PROBABILITY_BY_COST.take(profiles.transitions[rows], out=transitions, mode="clip")
    np.asarray(hmm.insert_emissions)[:] = 1 / AMINO_ALPHABET.K  # HMMER scores every inserted residue as 0
    # Without this, the rounding of the near-certain transitions would add up along the profile.
    hmm.renormalize()
    hmm.set_consensus(None)
    hmm.set_composition()
    np.asarray(hmm.composition)[:] = catalogue.composition[index]
    hmm.accession = catalogue.accessions[index]
    hmm.cutoffs.gathering = tuple(catalogue.gathering_thresholds[index].tolist())
    np.asarray(hmm.evalue_parameters.as_vector())[:] = catalogue.calibration[index]
    return cast("HMM[Any]", hmm)


def write_hmms(hmms: Iterable[HMM[Any]], path: PathLike) -> None:
    """Write profiles from `unpack_hmm` as a file for HMMER's programs."""
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        for hmm in hmms:
            state: dict[str, Any] = hmm.__getstate__()
            hmm.__setstate__(
                state | {"flags": state["flags"] | _CALIBRATED_FLAG}
            )  # pyhmmer has no setter for it
            hmm.write(file)


def _quantize_costs(probabilities: NDArray[np.float32]) -> NDArray[np.uint16]:
    with np.errstate(divide="ignore"):
        steps = np.rint(-np.log2(probabilities, dtype=np.float64) * STEPS_PER_BIT)
    return np.asarray(steps.clip(0, ZERO_PROBABILITY_COST), np.uint16)
