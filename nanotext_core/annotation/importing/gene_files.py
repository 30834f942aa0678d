"""Match GFF files to the hit tables whose gene coordinates they hold."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.registry import BAKTA_TABLE, FileFormat, detect_format, try_detect_format
from nanotext_core.io.inputs import GFF_SUFFIXES, InputFile, derive_genome_id, get_format_suffix

log = logging.getLogger(__name__)


def pair_gene_files(input_files: Iterable[InputFile]) -> list[InputFile]:
    """Merge a GFF file into the hit table of the same name and directory, so that they are one genome."""

    def get_key(file: InputFile) -> tuple[Path, str]:
        return file.path.parent, derive_genome_id(file.path)

    input_files = list(input_files)
    gff_files = {get_key(file): file for file in input_files if get_format_suffix(file.path) in GFF_SUFFIXES}
    paired, used = [], set()
    for file in input_files:
        gff_file = gff_files.get(get_key(file), file) if gff_files else file
        if gff_file is not file and _needs_coordinates(try_detect_format(file)):
            used.add(gff_file)
            prefix = file.genome.removesuffix(file.path.name)  # the two ids differed by their suffixes
            genome = file.genome if prefix == file.genome else prefix + derive_genome_id(file.path)
            file = replace(file, genome=genome, gff_path=file.gff_path or gff_file.path)
        paired.append(file)
    return [file for file in paired if file not in used]


def attach_gene_files(input_files: Sequence[InputFile], gff_files: Sequence[InputFile]) -> list[InputFile]:
    """Match `gff_files` to `input_files` by id. One GFF file goes with one table, whatever their names."""
    paths = {gff_file.genome: gff_file.path for gff_file in gff_files}
    only_path = gff_files[0].path if len(gff_files) == len(input_files) == 1 else None
    attached, errors = list(input_files), []
    for index, file in enumerate(input_files):
        if file.error:
            continue
        try:
            if not (path := only_path or paths.get(file.genome) or paths.get(derive_genome_id(file.path))):
                raise NanotextError(f"no GFF file is named after {file.genome!r}")
            if not _needs_coordinates(file_format := detect_format(file)):
                raise file_format.build_error(file.path, "another tool's hit table, so it takes no GFF file")
            attached[index] = replace(file, gff_path=path)
        except NanotextError as error:
            errors.append(error)
    if len(errors) == len(input_files):
        raise errors[0]
    if errors:
        log.warning("%d inputs are read without a GFF file; the first: %s", len(errors), errors[0])
    return attached


def _needs_coordinates(file_format: FileFormat) -> bool:
    return bool(file_format.read_hits) and not file_format.parse_sequences and file_format is not BAKTA_TABLE
