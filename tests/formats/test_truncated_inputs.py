"""Files that lack the trailer or the row count that their header announces."""

from pathlib import Path

import pytest
from format_samples import GENBANK, HMMSCAN, HMMSEARCH, SAMPLES, families, read, save
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.core.errors import NanotextError

HMMER_HEADER = "#       --- full sequence --- -------------- this domain -------------\n"
HMMER_TRAILER = "#\n# Program: hmmsearch\n# [ok]\n"
EGGNOG_HEADER = "## Mon Jan  4 09:00:00 2027\n## emapper-2.1.12\n## emapper-2.1.12/emapper.py -i a.faa\n##\n"
EGGNOG_TRAILER = "## 3 queries scanned\n## Total time (seconds): 1.0\n## Rate: 3.00 q/s\n"
EGGNOG_ROWS = "".join(line for line in SAMPLES["eggnog"].splitlines(True) if not line.startswith("##"))
OUTPUTS = {
    "hmmscan": (HMMER_HEADER, HMMSCAN, HMMER_TRAILER),
    "hmmsearch": (HMMER_HEADER, HMMSEARCH, HMMER_TRAILER),
    "eggnog": (EGGNOG_HEADER, EGGNOG_ROWS, EGGNOG_TRAILER),
    "eggnog hits": (EGGNOG_HEADER, SAMPLES["eggnog hits"], EGGNOG_TRAILER.replace("##", "#")),
}
EXPECTED_FAMILIES = ["PF00005", "PF00072"]


@pytest.mark.parametrize("tool", OUTPUTS)
def test_a_header_requires_its_trailer(tool: str, tmp_path: Path) -> None:
    header, rows, trailer = OUTPUTS[tool]
    complete, killed = header + rows + trailer, header + rows
    for text in (complete, complete * 2, rows, rows + trailer):
        assert families(read(save(tmp_path, text))[0]) == EXPECTED_FAMILIES
    for text in (killed, complete + killed, killed + complete, complete + killed + complete):
        with pytest.raises(NanotextError, match="cut off"):
            read(save(tmp_path, text))


@given(st.sampled_from(list(OUTPUTS)), st.booleans(), st.data())
def test_a_cut_at_any_offset_fails_only_that_file(
    tmp_path_factory: pytest.TempPathFactory, tool: str, concatenated: bool, data: st.DataObject
) -> None:
    directory = tmp_path_factory.mktemp("truncated")
    header, rows, _ = OUTPUTS[tool]
    complete = "".join(OUTPUTS[tool])
    killed = header + rows[: data.draw(st.integers(0, len(rows)))] + complete * concatenated
    first, second = read(save(directory, killed, "a.tsv"), save(directory, complete, "b.tsv"))
    assert first.status.startswith("failed: ")
    assert families(second) == EXPECTED_FAMILIES


@pytest.mark.parametrize("end", ["     CDS             complement", "ORIGIN", "aattattttt", "//"])
def test_a_genbank_record_requires_its_terminator(end: str, tmp_path: Path) -> None:
    killed, complete = GENBANK[: GENBANK.index(end)], GENBANK.replace("c1", "c2")
    for text in (killed, complete + killed, killed + complete):
        with pytest.raises(NanotextError, match="cut off"):
            read(save(tmp_path, text))


def test_rows_after_a_fasta_section_are_read(tmp_path: Path) -> None:
    chunk = SAMPLES["interproscan gff"]
    (annotation,) = read(save(tmp_path, chunk + chunk.replace("c1_", "c2_")))
    assert families(annotation) == EXPECTED_FAMILIES * 2
