"""Genes that are called in chunks are those of the whole contig."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT

from nanotext_core.annotation.genes import prodigal
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.formats.sequences.records import Contig


@pytest.mark.parametrize("gap", [b"", b"N" * 60_000], ids=["whole", "a gap leaves an overlap without genes"])
def test_chunks_give_prodigals_genes(gap: bytes, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(prodigal, "_CHUNK_LENGTH", 100_000)
    bases = read_sequences(ROOT / "test-data/Helicobacter_pylori_G27.fna.gz").contigs[0].bases
    contigs = [Contig("long", bases[:190_000] + gap + bases[190_000:440_000]), Contig("short", bases[-9000:])]
    finder = prodigal.build_gene_finder([bases[:300_000]], 300_000, 11)
    with ThreadPoolExecutor(2) as pool:
        genes = prodigal.call_genes(finder, 11, contigs, pool)
    assert len(genes) > 400
    assert [(gene.name, gene.start, gene.end, gene.codons.decode()) for gene in genes] == [
        (f"{contig.name}_{number}", gene.begin, gene.end, gene.sequence())
        for contig in contigs
        for number, gene in enumerate(finder.find_genes(contig.bases), 1)
    ]
