"""Read a sequence file of any registered format, within the size limits of one genome."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.registry import detect_format
from nanotext_core.formats.sample import strip_colour_codes
from nanotext_core.formats.sequences.records import Sequences
from nanotext_core.io.inputs import InputFile
from nanotext_core.io.streams import PathLike, open_text

MAX_CHARACTERS = 150_000_000
MAX_BASES = 30_000_000  # the largest prokaryotic genomes have about 16 million
MAX_RESIDUES = MAX_BASES // 3
_CHUNK_LENGTH = 1 << 16


def read_sequences(file: InputFile | PathLike) -> Sequences:
    file_format, path = detect_format(file), file.path if isinstance(file, InputFile) else file
    if not file_format.parse_sequences:
        raise file_format.build_error(path, "FASTA, GenBank or GFF3")
    return parse_sequence_file(path, file_format.parse_sequences)


def parse_sequence_file(path: PathLike, parse_text: Callable[[str], Sequences]) -> Sequences:
    with open_text(path) as stream:
        # `read(MAX_CHARACTERS)` would allocate the limit, whatever the size of the file.
        chunks = iter(partial(stream.read, _CHUNK_LENGTH), "")
        text = "".join(islice(chunks, MAX_CHARACTERS // _CHUNK_LENGTH + 1))
    try:
        _check_size(len(text), MAX_CHARACTERS, "characters")
        # A concatenation of files has byte order marks in its middle.
        sequences = parse_text(strip_colour_codes(text).replace("\ufeff", ""))
        base_count = sum(len(contig.bases) for contig in sequences.contigs)
        residue_count = sum(len(gene.residues) or len(gene.codons) // 3 for gene in sequences.genes)
        _check_size(base_count, MAX_BASES, "bases")
        _check_size(residue_count, MAX_RESIDUES, "residues")
        if not base_count and not residue_count:
            raise NanotextError("it has names but no sequence")
    except NanotextError as error:
        raise NanotextError(f"{path}: {error}") from error
    return sequences


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise NanotextError(
            f"over the limit of {limit:,} {unit} for one prokaryotic genome; "
            "is it a eukaryote, or a metagenome that needs binning?"
        )
