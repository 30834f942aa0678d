"""Trait, ortholog, occurrence, text and concept tables, as people save them."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.labels.concepts import read_concepts
from nanotext_core.formats.labels.occurrence import read_occurrence
from nanotext_core.formats.labels.orthologs import read_orthologs
from nanotext_core.formats.labels.texts import read_texts
from nanotext_core.formats.labels.traits import TraitRecord, binarize_traits, read_trait_records
from nanotext_core.predictors.traits.names import NameResolver
from nanotext_core.predictors.traits.rules import derive_traits

EXPECTED_LABELS = {
    ("g1", "motile", True),
    ("g1", "spores", False),
    ("g2", "motile", False),
    ("g3", "spores", True),
}


def save_table(directory, text, encoding="utf-8"):
    (directory / "table.txt").write_bytes(text.encode(encoding))
    return directory / "table.txt"


def read_labels(path):
    return set(
        binarize_traits(read_trait_records(path, lambda name: name[:1] == "g" and name[1:].isdigit()), path)
    )


@pytest.mark.parametrize(
    "text",
    [
        "genome\ttrait\tvalue\ng1\tmotile\t1\ng1\tspores\t0\ng2\tMotile\t0\ng3\tspores\t1\ng3\tmotile\tNA\n",
        "Value,Trait,Species,Genome\nyes,motile,,g1\nno,spores,A b,g1\nNO,motile,g2,\nY,spores,,g3\n",
        "genome\tmotile\tspores\ng1\t1.0\t0.0\ng2\t0.0\t\ng3\t\t1.0\n",
        "\ufeffOur strains;;\r\n\r\nIsolate;motile;spores\r\ng1;+;-\r\n;;\r\ng2;-;ND\r\ng3;+/-;+\r\n",
        "trait,g1,g2,g3\nmotile,TRUE,FALSE,?\nspores,FALSE,,TRUE\n",
        ",g1,g2,g3\nmotile,1,0,\nspores,0,,1\n",
        '"motile"\t"spores"\n"g1"\t1\t0\n"g2"\t0\tNA\n"g3"\tNA\t1\n',
        ",strain no,motile,spores\n0,g1,1,0\n1,g2,0,\n2,g3,,1\n",
        "genome,motile,spores,Remarks\ng1,1,0,checked\ng2,0,,\ng3,,1,\n",
        "genome,motile,spores,pH,notes\ng1,yes,no,7.5,x\ng2,no,-,6,\ng3,-,yes,,\n",
    ],
)
def test_every_layout_gives_the_same_labels(tmp_path, text):
    assert read_labels(save_table(tmp_path, text)) == EXPECTED_LABELS


@given(st.lists(st.tuples(*[st.sampled_from(["1", "0", ""])] * 3), min_size=1, max_size=6))
def test_wide_and_transposed_tables_hold_their_filled_cells(tmp_path_factory, cells):
    table = [("", "a", "b", "c"), *((f"g{row}", *values) for row, values in enumerate(cells))]
    filled = {
        (row[0], t, cell == "1") for row in table[1:] for t, cell in zip("abc", row[1:], strict=True) if cell
    }
    for rows in (table, zip(*table, strict=True)):
        assert (
            read_labels(save_table(tmp_path_factory.mktemp("t"), "\n".join(map("\t".join, rows)))) == filled
        )


def test_categories_become_traits_and_a_blank_is_no_negative(tmp_path):
    assert read_labels(save_table(tmp_path, "genome,shape\ng1,Rod\ng2,coccus\ng3,\n")) == {
        ("g1", "shape=rod", True),
        ("g1", "shape=coccus", False),
        ("g2", "shape=rod", False),
        ("g2", "shape=coccus", True),
    }


def test_multi_valued_trait_gives_no_negatives(tmp_path, caplog):
    text = "genome,trait,value\ng1,sugar,glucose\ng1,sugar,xylose\ng2,sugar,glucose\n"
    assert read_labels(save_table(tmp_path, text)) == set()
    assert "holds no negatives" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("genome,motile\ng1,yes\ng2,no\ng3,yse\n", "'g3' has 'yse'"),
        ("genome,motile\ng1,yes\ng2,-\n", "may mean no or not known"),
        ("who,trait,value\ng1,motile,1\n", "`species` or a `genome`"),
        ("", "no header"),
    ],
)
def test_ambiguous_table_raises_an_error_with_the_cause(tmp_path, text, message):
    with pytest.raises(NanotextError, match=message):
        read_labels(save_table(tmp_path, text))


def test_inexact_id_that_fits_two_genomes_matches_neither():
    names = NameResolver(["GCF_000005845.1", "GCF_000005845.2", "Bin 7"], ["Vibrio cholerae"])
    assert names.resolve_name("GCF_000005845") is None
    assert names.resolve_name("GCF_000005845.2") == "GCF_000005845.2"
    assert names.resolve_name("bin_7.fna.gz") == "Bin 7"
    assert names.resolve_name("s__Vibrio cholerae_A") == "Vibrio cholerae"
    assert names.resolve_name("Vibrio sp. N16") is None


def test_derived_traits_are_negative_only_by_a_record():
    records = [
        TraitRecord("a", "function", "Sulfate reducer"),
        TraitRecord("b", "function", "sulfate_respiration"),
        TraitRecord("c", "function", "ureolysis"),
        TraitRecord("a", "resistant_to", "kanamycin"),
        TraitRecord("b", "sensitive_to", "kanamycin"),
        TraitRecord("c", "sensitive_to", "ampicillin"),
    ]
    derived = {labels.trait: labels[1:] for labels in derive_traits(records)}
    assert derived["resistant_to:kanamycin"] == ({"a"}, {"b"}, False)
    assert derived["metabolism:sulfate respiration"] == ({"a", "b"}, {"a", "b", "c"}, True)


@pytest.mark.parametrize(
    "text",
    [
        "genome\tK00001\tK00002\ng1\t2\t0\ng2\t1\t1\n",
        "KO;description;g1;g2\nko:K00001;dehydrogenase;2;1\nko:K00002;reductase;;1,0\n",
        'genome,gene,ko\ng1,a,K00001\ng1,b,-\ng2,c,"ko:K00001,ko:K00002"\n',
        "genome,ko,count\ng1,k00001,3\ng1,K00002,0\ng2,K00001,1\ng2,K00002,1\n",
    ],
)
def test_ortholog_layouts(tmp_path, text):
    assert read_orthologs(save_table(tmp_path, text)) == {"g1": {"K00001"}, "g2": {"K00001", "K00002"}}


def test_a_table_without_orthologs_is_rejected(tmp_path):
    with pytest.raises(NanotextError, match="no COG or KO"):
        read_orthologs(save_table(tmp_path, "genome,PF00005\ng1,1\n"))


def test_occurrence_counts_only_genera_that_were_found(tmp_path):
    text = "Taxon,Rank,Sample,Count\ng__Vibrio,Genus,s1,3\nVibrio,genus,s2,0\nVibrio cholerae,species,s3,1\n"
    assert read_occurrence(save_table(tmp_path, text, "utf-16")) == {"Vibrio": {"s1"}}


def test_texts_come_as_json_lines_or_a_table(tmp_path):
    documents = [
        {"species": "Vibrio ruber", "resource": "wiki", "text": text} for text in ("Red.", "Salty\u2028sea.")
    ]
    lines = "\r\n".join(json.dumps(document, ensure_ascii=False) for document in documents)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode("utf-8-sig")))
    (tmp_path / "notes.csv").write_text('Genus,Text\nVibrio,"Curved,\nin water"\n')
    assert read_texts([tmp_path / "a.jsonl.gz", tmp_path / "notes.csv"]) == {
        "notes": {"Vibrio": "Curved, in water"},
        "wiki": {"Vibrio ruber": "Red. Salty sea."},
    }
    with pytest.raises(NanotextError, match="line 3 is not JSON"):
        read_texts([save_table(tmp_path, lines + '\n{"species": "cut')])


def test_a_reviewed_concept_table_drops_and_merges_rows(tmp_path):
    text = "concept,keep,species\nsalt,YES,A b; C d\nsalt,x,E f\nnoise,no,G h\n"
    assert read_concepts(save_table(tmp_path, text)) == {"salt": {"A b", "C d", "E f"}}
    with pytest.raises(NanotextError, match="write yes or no"):
        read_concepts(save_table(tmp_path, text.replace("YES", "maybe")))
