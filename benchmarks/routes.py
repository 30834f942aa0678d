"""Compare one genome by two routes, another tool's output and our own annotation, as a Markdown table.

example:
  python benchmarks/routes.py ../shared/data
"""

import argparse
from collections import Counter
from pathlib import Path

from nanotext_core import api
from nanotext_core.core.records import Annotation
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.pfam.library_file import load_starter_families

ROUTES = {
    "*E. coli* K-12, InterProScan": (
        "formats/interproscan/E_coli_K12.tsv.gz",
        "examples/Escherichia_coli_K12.fna.gz",
    ),
    "*Listeria grayi*, hmmsearch": (
        "formats/hmmsearch/Listeria_grayi.domtblout.gz",
        "formats/hmmsearch/Listeria_grayi.faa.gz",
    ),
    "TARA_ION_MAG_00012, nanotext": (
        "formats/nanotext/TARA_ION_MAG_00012.domtbl.tsv.gz",
        "genomes/TARA_ION_MAG_00012.fna.gz",
    ),
    "*Halobacterium*, eggNOG-mapper": (
        "formats/eggnog/haloarchaeon_v2.1.12.emapper.annotations.gz",
        "genomes/Halobacterium_salinarum.fna.gz",
    ),
}


def compute_jaccard_index(first: Annotation, second: Annotation) -> float:
    """Return the Jaccard index of the domain counts, over the families that both routes searched."""
    searched = load_starter_families()
    first_counts, second_counts = (
        Counter(d.pfam for d in a.domains if d.pfam in searched) for a in (first, second)
    )
    return (first_counts & second_counts).total() / (first_counts | second_counts).total()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the directory of real data")
    data = parser.parse_args().data
    print(
        "| Genome and route | Shared domains | Cosine | Converted | Our annotation |\n|---|---|---|---|---|"
    )
    for label, (converted_path, sequences) in ROUTES.items():
        (converted,), (annotated,) = api.convert(data / converted_path), api.annotate(data / sequences)
        batches = [batch for annotation in (converted, annotated) for batch in api.embed([annotation])]
        first, second = (normalize_rows(batch.vectors[0]) for batch in batches)
        taxa = [row.lineage.rpartition(";")[2] or "unknown" for row in api.taxonomy(batches)]
        jaccard_index = compute_jaccard_index(converted, annotated)
        print(f"| {label} | {jaccard_index:.2f} | {first @ second:.3f} | {' | '.join(taxa)} |")


if __name__ == "__main__":
    main()
