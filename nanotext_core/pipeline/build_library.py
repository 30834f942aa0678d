"""Build a profile library file from a Pfam release or an HMMER3 file."""

import logging
import re
from pathlib import Path

from nanotext_core.annotation.search.library import Library, pack_hmm_file
from nanotext_core.io.inputs import derive_genome_id
from nanotext_core.pfam.library_file import load_starter_families, write_library

log = logging.getLogger(__name__)

PFAM_CREDIT = "Profiles and clans from Pfam (EMBL-EBI), CC0 1.0"


def build_library(
    hmm_file: Path,
    clan_file: Path | None,
    output: str,
    name: str | None,
    release: str | None,
    starter_only: bool,
) -> None:
    """Write the library to `output`. `release` is the Pfam release that `hmm_file` belongs to, if known."""
    families = load_starter_families() if starter_only else None
    name = name or (f"Pfam{release}" if release else derive_genome_id(hmm_file).removesuffix(".hmm"))
    credit = PFAM_CREDIT if release or starter_only else ""
    library = Library(pack_hmm_file(hmm_file, clan_file, families, re.sub(r"[^\w.-]", "_", name), credit))
    write_library(library.profiles, output)
    if families and (missing := families - library.families):
        log.warning(f"{len(missing):,} of the starter library's families are not among these profiles")
    log.info(f"{output}: {library.name}, {len(library):,} profiles")
