"""A row of units under the header changes no table's result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pytest
from format_samples import read, save

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.phenotypes import TEMPERATURE
from nanotext_core.core.records import Annotation
from nanotext_core.formats.annotations.domain_writer import write_domain_table
from nanotext_core.formats.labels.abundances import read_abundances, read_measurements, read_member_lineages
from nanotext_core.formats.labels.groups import read_groups
from nanotext_core.formats.labels.numeric import read_phenotype_values
from nanotext_core.formats.labels.traits import read_trait_records

read_temperatures = partial(read_phenotype_values, phenotype=TEMPERATURE)


def summarise_abundances(path: Path) -> object:
    table = read_abundances(path)
    return table.members, table.samples, table.values.tolist()


READERS: dict[str, tuple[Callable[[Path], object], str]] = {
    "abundances": (summarise_abundances, "genome,s1,s2\na,60,10\nb,40,90\n"),
    "long abundances": (summarise_abundances, "sample,genome,abundance\ns1,a,60\ns1,b,40\n"),
    "measurements": (
        lambda path: read_measurements(path, "salinity"),
        "sample,salinity,depth\ns1,35,5\ns2,7,9\n",
    ),
    "lineages": (read_member_lineages, "genome,lineage,size\na,d__Bacteria,3\nb,d__Archaea,2\n"),
    "temperatures": (read_temperatures, "genome,temperature,ph\na,37,7\nb,80,3\n"),
    "traits": (
        lambda path: read_trait_records(path, {"a", "b"}.__contains__),
        "genome,motile,spores\na,yes,no\nb,no,no\n",
    ),
    "groups": (lambda path: read_groups(path, "group"), "genome,group,depth\na,gut,1\nb,soil,2\n"),
    "counts": (read, "genome,PF00005,PF00072\na,2,0\nb,0,3\n"),
    "transposed counts": (read, "pfam,a,b\nPF00005,2,0\nPF00072,0,3\n"),
    "domains": (read, "genome,pfam,score\na,PF00005,30\nb,PF00072,40\n"),
}
UNITS_ROWS = [
    ",%,%",
    ",-,-",
    ",,(m)",
    "unit,counts,counts",
    "(id),[°C],[-]",
    "-,yes/no,yes/no",
    "#q2:types,text,numeric",
]


@pytest.mark.parametrize("table", READERS)
@pytest.mark.parametrize("units", UNITS_ROWS)
def test_a_units_row_is_skipped(table: str, units: str, tmp_path: Path) -> None:
    read_file, text = READERS[table]
    expected = read_file(save(tmp_path, text))
    assert read_file(save(tmp_path, text.replace("\n", f"\n{units}\n", 1))) == expected


@pytest.mark.parametrize("units", [",PSU,fathoms", "MAG name,reads,reads"])
def test_words_above_numbers_are_units(units: str, tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    table = read_abundances(save(tmp_path, f"genome,s1,s2\n{units}\na,60,10\nb,40,90\n"))
    assert table.members == ("a", "b")
    assert "row of units" in caplog.text


def test_a_first_row_of_data_is_kept(tmp_path: Path) -> None:
    assert read_groups(save(tmp_path, "genome,group\na,(unknown)\nb,gut\n"), "group")["a"] == "(unknown)"
    assert read_groups(save(tmp_path, "note,genome,group\n,a,gut\n,b,1\n"), "group")["a"] == "gut"
    assert read(save(tmp_path, "genome,PF00005\na,many\nb,1\n"))[0].status.startswith("failed")


@pytest.mark.parametrize("genome", ["a", "a/bin1", "kb", "%"])
def test_a_first_row_that_may_have_an_id_is_kept(genome: str, tmp_path: Path) -> None:
    annotations = read(save(tmp_path, f"genome,PF00005,PF00072\n{genome},reads,%\nb,0,3\n"))
    assert [annotation.genome for annotation in annotations] == [genome, "b"]
    assert "is not a number" in annotations[0].status


def test_no_row_of_a_written_table_is_skipped(tmp_path: Path) -> None:
    expected = [Annotation("name", status="-"), Annotation("b", status="-")]
    write_domain_table(expected, tmp_path / "domains.tsv")
    assert read(tmp_path / "domains.tsv") == expected


@pytest.mark.parametrize("unit", ["°F", "(K)", "degF", "Fahrenheit"])
def test_temperatures_on_another_scale_are_refused(unit: str, tmp_path: Path) -> None:
    with pytest.raises(NanotextError, match="convert them to °C"):
        read_temperatures(save(tmp_path, f"genome,temperature\n,{unit}\na,98.6\n"))


@pytest.mark.parametrize(
    ("table", "row"), [("temperatures", ",50,7"), ("groups", ",gut,1"), ("traits", ",no,no")]
)
def test_a_row_without_an_id_is_reported(
    table: str, row: str, tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    read_file, text = READERS[table]
    assert read_file(save(tmp_path, f"{text}{row}\n")) == read_file(save(tmp_path, text))
    assert "skipped" in caplog.text


def test_a_total_row_and_a_code_fence_are_skipped(tmp_path: Path) -> None:
    assert read_temperatures(save(tmp_path, "genome,temperature\na,80\nb,70\nTotal,150\n")) == {
        "a": 80,
        "b": 70,
    }
    assert read_abundances(save(tmp_path, "```csv\ngenome,s1\na,60\n```\n")).members == ("a",)
