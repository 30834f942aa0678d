"""Rebuild nanotext_core/data/family_habits.tsv.gz from genomes annotated by `nanotext annotate`.

example:
  python scripts/family_habits.py data/corpus/genes.tsv.xz
"""

import sys
from collections import Counter, defaultdict
from itertools import groupby, permutations

from nanotext_core.annotation.importing.copy_number import STATISTICS_PATH, FamilyStatistics
from nanotext_core.annotation.importing.reader import read_genome_features
from nanotext_core.io.delimited import write_table
from nanotext_core.io.inputs import collect_input_files
from nanotext_core.pfam.families import load_pfam_families

MIN_COOCCURRENCE = 0.2  # as a fraction of the genes of the rarer family


def main(*paths: str) -> None:
    architectures: Counter[tuple[str, ...]] = Counter()
    for features in read_genome_features(collect_input_files(paths)):
        for _, loci in groupby(features.loci[["gene", "family"]].tolist(), lambda locus: locus[0]):
            architectures[tuple(features.families[family] for _, family in loci)] += 1
    copies: dict[str, Counter[int]] = defaultdict(Counter)
    cooccurrences: dict[str, Counter[str]] = defaultdict(Counter)
    clans = {pfam: family.clan for pfam, family in load_pfam_families().items() if family.clan}
    for domains, protein_count in architectures.items():
        for family, copy_number in Counter(domains).items():
            copies[family][copy_number] += protein_count
        for first, second in permutations(set(domains) & clans.keys(), 2):
            cooccurrences[first][second] += protein_count * (clans[first] == clans[second])
    rows = []
    for family, histogram in sorted(copies.items()):
        partners = sorted(
            other
            for other, count in cooccurrences[family].items()
            if count >= MIN_COOCCURRENCE * min(histogram.total(), copies[other].total())
        )
        rows.append((family, histogram.total(), histogram.most_common(1)[0][0], " ".join(partners)))
    write_table(STATISTICS_PATH, ["pfam", *FamilyStatistics._fields], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
