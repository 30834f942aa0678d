"""FASTA, of contigs or of proteins."""

import io
import re

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.sequences.records import (
    MAX_SEQUENCES,
    Contig,
    Gene,
    Sequences,
    assign_unique_names,
    check_sequence_count,
    clean_sequence,
    is_nucleotide_data,
    normalize_bases,
    normalize_residues,
)

_PRODIGAL_HEADER = re.compile(r"\s*(\S+)_\d+ # (\d{1,12}) # (\d{1,12}) # (-?1)\b")
HEADER_START = re.compile(r"\n[ \t]*>")
_COMMENT = re.compile(r"\n[;#].*")
# A line of sequence, or a record whose ">" does not start its line.
_ORPHAN_SEQUENCE = re.compile(r"(?im)^[ \t]*[A-Z]{50}|^[^>\n]*>.*\n[A-Z*]{10,}[ \t]*$")


def parse_fasta(text: str) -> Sequences:
    """
    >>> parse_fasta(">c_1 # 4 # 15 # -1 # ID=1_1\\nMKL*\\n").genes[0][:6]
    ('c_1', b'MKL', 'c', 4, 15, '-')
    """
    from Bio.SeqIO.FastaIO import SimpleFastaParser  # slow to import

    text, header_count = HEADER_START.subn("\n>", _COMMENT.sub("", "\n" + text), count=MAX_SEQUENCES + 1)
    check_sequence_count(header_count)
    if _ORPHAN_SEQUENCE.search(text, 0, text.find("\n>")):
        raise NanotextError("it has sequence before the first > line")
    # StringIO would take four bytes for each character.
    records = list(SimpleFastaParser(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")))
    return build_sequences([header for header, _ in records], [clean_sequence(body) for _, body in records])


def build_sequences(headers: list[str], sequences: list[bytes]) -> Sequences:
    records = zip(assign_unique_names(headers), headers, sequences, strict=True)
    if is_nucleotide_data(sequences):
        return Sequences([Contig(name, normalize_bases(name, letters)) for name, _, letters in records])
    return Sequences(genes=[_build_protein(*record) for record in records])


def _build_protein(name: str, header: str, letters: bytes) -> Gene:
    residues = normalize_residues(name, letters)
    if match := _PRODIGAL_HEADER.match(header):
        return Gene(name, residues, match[1], int(match[2]), int(match[3]), "+" if match[4] == "1" else "-")
    return Gene(name, residues)
