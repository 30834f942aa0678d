"""Cross-validation groups of a training corpus."""

from pathlib import Path

from nanotext_core.core.lineages import GenomeLabel
from nanotext_core.corpus.reader import read_corpus
from nanotext_core.io.inputs import collect_input_files


def test_similar_genomes_without_taxonomy_share_a_genus(tmp_path: Path) -> None:
    families = {"b": range(5, 25), "a": range(4, 24), "c": range(20, 40), "named": range(4, 24)}
    rows = (f"{genome}\tPF{number:05d}\n" for genome, numbers in families.items() for number in numbers)
    (tmp_path / "domains.tsv").write_text("genome\tpfam\n" + "".join(rows))
    input_files = collect_input_files([tmp_path / "domains.tsv"])
    corpus = read_corpus(input_files, {"named": GenomeLabel(species="Escherichia coli")})
    assert corpus.genera == ("a", "a", "c", "Escherichia")
