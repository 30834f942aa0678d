"""Small genomes made from the starter library's own profiles, so that the expected domains are known."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from Bio.Seq import reverse_complement

from nanotext_core.annotation.annotator import Settings, annotate_genomes
from nanotext_core.annotation.genes.composition import CODONS, build_codon_table
from nanotext_core.annotation.search.library import Library, load_library
from nanotext_core.annotation.search.proteins import search_proteins
from nanotext_core.core.records import AMINO_ACIDS, Annotation
from nanotext_core.io.inputs import InputFile
from nanotext_core.pfam.clans import ClanInfo
from nanotext_core.pfam.hmm import pack_hmms, unpack_hmm, write_hmms
from nanotext_core.pfam.overlaps import Hit, round_hit_scores

RIBOSOMAL = sorted(
    {"PF00189", "PF00410", "PF00380", "PF00411", "PF00366", "PF00687", "PF03947"}
    | {"PF00297", "PF00673", "PF00572", "PF00238", "PF00252", "PF00237"}
)
ENZYMES = ["PF00005", "PF00009", "PF00106", "PF13561", "PF00133", "PF00171", "PF00155", "PF00501", "PF00202"]


def unpack_family(accession: str) -> Any:
    starter = load_library()
    index = starter.catalogue.accessions.index(accession)
    return unpack_hmm(starter.profiles, index, int(starter.first_rows[index]))


def get_consensus(accession: str) -> str:
    return str(unpack_family(accession).consensus.upper())


def write_hmm_file(path: Path, hmms: list[Any]) -> Path:
    write_hmms(hmms, path)
    return path


@cache
def load_small_library(*extra_families: str) -> Library:
    catalogue = load_library().catalogue
    clans = dict(zip(catalogue.accessions, map(ClanInfo, catalogue.clans), strict=True))
    return Library(pack_hmms(map(unpack_family, [*RIBOSOMAL, *ENZYMES, *extra_families]), clans, "small"))


def sample_residues(length: int, seed: int = 0, letters: str = AMINO_ACIDS) -> str:
    return "".join(random.Random(seed).choices(letters, k=length))


def mutate_consensus(family: str, seed: int, rate: float) -> bytes:
    rng = random.Random(seed)
    letters = (
        sample_residues(rng.randrange(3), rng.random()) if rng.random() < rate else letter
        for letter in get_consensus(family)
    )
    return (sample_residues(30, seed) + "".join(letters) + sample_residues(30, -seed)).encode()


def make_homologs() -> list[bytes]:
    return [mutate_consensus(family, seed, seed / 12) for family in ENZYMES for seed in range(1, 8)]


def search_library(proteins: list[bytes], library: Library, exhaustive: bool = False) -> list[Hit]:
    with ThreadPoolExecutor(2) as pool:
        return search_proteins(proteins, library, pool, exhaustive)


def round_hits(hits: list[Hit]) -> list[tuple]:
    """Sort the hits, and round their scores as a domain table does."""
    return sorted((*hit[:4], *round_hit_scores(hit.score, hit.evalue), *hit[6:]) for hit in hits)


def back_translate(protein: str, code: int = 11, seed: int = 0) -> str:
    """Return a gene in the AT-rich style of the genomes that reassign TGA."""
    rng, table = random.Random(seed), build_codon_table(code).decode()
    codons = []
    for residue in "M" + protein:
        synonyms = [codon for codon, encoded in zip(CODONS, table, strict=False) if encoded == residue]
        weights = [100 if codon == "TGA" else 1 + 3 * (codon[2] in "AT") for codon in synonyms]
        codons += rng.choices(synonyms, weights)
    return "".join(codons) + "TAA"


def make_contig(families: list[str], code: int = 11) -> str:
    """Return a gene for each family, on alternating strands."""
    stops = "TTAATTAATTAA" * 4
    genes = []
    for n, family in enumerate(families, 1):
        protein = sample_residues(60, n) + get_consensus(family) + sample_residues(60, -n)
        genes.append(f"{stops}AAGGAGGTAAAATT{back_translate(protein, code, n)}{stops}")
    return "".join(reverse_complement(gene) if n % 2 else gene for n, gene in enumerate(genes))


def format_fasta(records: dict[str, str]) -> str:
    return "".join(f">{name}\n{letters}\n" for name, letters in records.items())


def annotate_text(directory: Path, text: str, library: Library | None = None, **settings: Any) -> Annotation:
    (directory / "input.dat").write_text(text)
    [annotation] = annotate_genomes(
        [InputFile("g", directory / "input.dat")], library or load_small_library(), Settings(**settings)
    )
    return annotation
