"""Measure the domain search beside its alternatives, and print a Markdown table.

The prefilter was fitted to other genomes than these. `threads` needs a quiet machine; the rest is CPU time.

examples:
  python benchmarks/search.py
  python benchmarks/search.py --rows full hmmscan mmseqs storage
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import pyhmmer
from commands import Cost, measure_command
from search_baselines import pad_library, run_hmmscan, run_mmseqs

from nanotext_core.annotation.genes.calling import find_genes
from nanotext_core.annotation.search.hmmer import digitize_proteins, extract_hits
from nanotext_core.annotation.search.library import Library, load_library
from nanotext_core.annotation.search.proteins import search_proteins
from nanotext_core.annotation.search.significance import DATABASE_SIZE
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.pfam.hmm import AMINO_ALPHABET, get_family, read_hmms
from nanotext_core.pfam.library_file import write_library
from nanotext_core.pfam.overlaps import Hit, resolve_overlaps, round_hit_scores

GENOMES = {
    "small": "examples/Helicobacter_pylori_G27.fna.gz",
    "large": "genomes/Pseudomonas_aeruginosa.fna.gz",
    "high-GC": "genomes/Thermus_thermophilus.fna.gz",
    "archaeal": "genomes/Pyrococcus_abyssi.fna.gz",
    "fragmented MAG": "genomes/TARA_PON_MAG_00084.fna.gz",
}
STRONG_EVALUE = 1e-18
Row = tuple[str, str, str, str, str]


class Comparison(NamedTuple):
    seconds: float
    hits: list[Hit]
    search_seconds: float
    search_hits: list[Hit]


class Benchmark:
    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch, self.starter = data, scratch, load_library()
        self.get_proteins = cache(self._call_proteins)
        self.get_comparison = cache(self._compare_with_hmmsearch)

    def _call_proteins(self, kind: str) -> list[bytes]:
        with ThreadPoolExecutor(1) as pool:
            genes, _ = find_genes(read_sequences(self.data / GENOMES[kind]), None, pool, kind)
        return [gene.residues for gene in genes]

    def write_fasta(self, kind: str) -> Path:
        path = self.scratch / f"{kind}.faa"
        path.write_bytes(b"".join(b">%d\n%s\n" % record for record in enumerate(self.get_proteins(kind))))
        return path

    def _compare_with_hmmsearch(self, kind: str, library: Library) -> Comparison:
        """Interleave the search with parts of hmmsearch, so that a change in load affects both."""
        proteins, profiles = self.get_proteins(kind), load_profiles(library)
        seconds, hits, measured = 0.0, [], []
        for part in range(3):
            elapsed, found = time_call(
                run_hmmsearch, dict(list(profiles.items())[part::3]), dict(enumerate(proteins))
            )
            seconds, hits = seconds + elapsed, hits + found
            if part < 2:
                measured.append(time_call(run_search, proteins, library, 1))
        final = round_hits(resolve_overlaps(hits, library.catalogue))
        return Comparison(seconds, final, (measured[0][0] + measured[1][0]) / 2, round_hits(measured[0][1]))

    def measure_annotate(self, *arguments: object, **overrides: object) -> Cost:
        """Measure `nanotext annotate` with `overrides` added to the environment."""
        command = [sys.executable, "-m", "nanotext_core", "annotate", "-q", "-o", self.scratch / "out.tsv"]
        environment = os.environ | {name: str(value) for name, value in overrides.items()}
        return measure_command([*command, *arguments], env=environment)


def time_call(
    function: Callable[..., Any], *arguments: object, clock: Any = time.process_time
) -> tuple[float, Any]:
    start = clock()
    result = function(*arguments)
    return clock() - start, result


def load_profiles(library: Library) -> dict[int, Any]:
    """Prepare the profiles and panels, so that neither side's time includes that."""
    profiles = {}
    for index in range(len(library)):
        with library.lock_profile(index) as profile:
            profiles[index] = profile
    run_search([b"MKV"], library, 1)
    return profiles


def run_search(proteins: Sequence[bytes], library: Library, threads: int) -> list[Hit]:
    with ThreadPoolExecutor(threads) as pool:
        return search_proteins(proteins, library, pool)


def round_hits(hits: list[Hit]) -> list[Hit]:
    """Round the scores as a domain table does."""
    return [Hit(*hit[:4], *round_hit_scores(hit.score, hit.evalue), *hit[6:]) for hit in hits]


def run_hmmsearch(profiles: dict[int, Any], proteins: dict[int, bytes]) -> list[Hit]:
    results = pyhmmer.hmmsearch(
        profiles.values(), digitize_proteins(proteins), cpus=1, bit_cutoffs="gathering", Z=DATABASE_SIZE
    )
    return [
        hit for index, matches in zip(profiles, results, strict=True) for hit in extract_hits(index, matches)
    ]


def rescore_pairs(
    hits: list[Hit], profiles: dict[int, Any], proteins: list[bytes], seed: int = 42
) -> dict[int, Any]:
    """Return HMMER's results for just the pairs of these hits, by profile."""
    targets: dict[int, dict[int, bytes]] = {}
    for hit in hits:
        targets.setdefault(hit.profile, {})[hit.protein] = proteins[hit.protein]
    pipeline = pyhmmer.plan7.Pipeline(AMINO_ALPHABET, bit_cutoffs="gathering", Z=DATABASE_SIZE, seed=seed)
    in_order = sorted(targets, key=lambda index: profiles[index].M)
    return {
        index: pipeline.search_hmm(profiles[index], digitize_proteins(targets[index])) for index in in_order
    }


def format_recall(expected: list[Hit], is_found: Callable[[Hit], bool]) -> str:
    found = list(map(is_found, expected))
    strong = [is_found(hit) for hit in expected if hit.evalue <= STRONG_EVALUE]
    return f"{sum(found) / len(found):.2%} of {len(found):,}; strong {sum(strong):,} of {len(strong):,}"


def make_overlap_test(others: list[tuple[int, int, int, int]]) -> Callable[[Hit], bool]:
    spans: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for protein, start, end, profile in others:
        spans.setdefault((protein, profile), []).append((start, end))
    return lambda hit: any(
        a <= hit.ali_to and hit.ali_from <= b for a, b in spans.get((hit.protein, hit.profile), ())
    )


def format_comparison(
    label: str, seconds: float, baseline: str, baseline_seconds: float, note: str = ""
) -> Row:
    return (
        label,
        f"{seconds:.1f} s",
        f"{baseline}, {baseline_seconds:.1f} s",
        f"{baseline_seconds / seconds:.2f}x",
        note,
    )


def format_search_row(label: str, comparison: Comparison) -> Row:
    note = format_recall(comparison.hits, set(comparison.search_hits).__contains__)
    note += f"; {len(set(comparison.search_hits) - set(comparison.hits))} extra"
    return format_comparison(label, comparison.search_seconds, "hmmsearch", comparison.seconds, note)


def measure_search(benchmark: Benchmark) -> Iterator[Row]:
    for kind, path in GENOMES.items():
        yield format_search_row(
            f"{kind}: {Path(path).name.split('.')[0]}", benchmark.get_comparison(kind, benchmark.starter)
        )


def measure_whole_command(benchmark: Benchmark) -> Iterator[Row]:
    baseline_seconds = benchmark.get_comparison("small", benchmark.starter).seconds
    seconds = median(benchmark.measure_annotate(benchmark.write_fasta("small"), "-t1").cpu for _ in range(3))
    yield format_comparison("whole command, small proteome", seconds, "hmmsearch", baseline_seconds)


def measure_cold_start(benchmark: Benchmark) -> Iterator[Row]:
    homes = [benchmark.scratch / f"home{number}" for number in range(3) for _ in ("cold", "warm")]
    runs = [
        benchmark.measure_annotate(benchmark.write_fasta("small"), "-t1", HOME=home, XDG_CACHE_HOME=home).cpu
        for home in homes
    ]
    cold, warm = median(runs[::2]), median(runs[1::2])
    yield "empty cache, small proteome", f"{cold:.1f} s", f"warm, {warm:.1f} s", f"+{cold - warm:.1f} s", ""


def measure_threads(benchmark: Benchmark) -> Iterator[Row]:
    load_profiles(benchmark.starter)
    proteins = benchmark.get_proteins("large")
    yield measure_speedup(
        "search, large",
        lambda n: time_call(run_search, proteins, benchmark.starter, n, clock=time.perf_counter)[0],
    )
    paths = [benchmark.data / path for path in GENOMES.values()]
    inputs = {
        "large proteome": [benchmark.write_fasta("large")],
        "large genome": paths[1:2],
        "fragmented MAG": paths[-1:],
        "all five genomes": paths,
    }
    for label, files in inputs.items():
        yield measure_speedup(
            f"whole command, {label}", lambda n, files=files: benchmark.measure_annotate(*files, "-t", n).wall
        )


def measure_speedup(label: str, time_threads: Callable[[int], float]) -> Row:
    runs = [time_threads(threads) for threads in (1, 2) * 3]
    return format_comparison(
        f"two threads: {label}", median(runs[1::2]), "one", median(runs[::2]), "wall clock"
    )


def measure_full_library(benchmark: Benchmark) -> Iterator[Row]:
    library = pad_library(benchmark.starter, 25_000)
    write_library(library.profiles, benchmark.scratch / "full.h5")
    yield format_search_row(
        "25,000 profiles (padded with shuffled ones), small", benchmark.get_comparison("small", library)
    )
    _, seconds, gigabytes = benchmark.measure_annotate(
        benchmark.write_fasta("large"), "-t1", "--hmm", benchmark.scratch / "full.h5"
    )
    yield (
        "25,000 profiles, whole command, large proteome",
        f"{seconds:.1f} s",
        "",
        "",
        f"peak {gigabytes:.1f} GB",
    )


def measure_baseline(benchmark: Benchmark, name: str, run_baseline: Callable[..., Any]) -> Iterator[Row]:
    comparison = benchmark.get_comparison("small", benchmark.starter)
    seconds, found = run_baseline(benchmark.starter, benchmark.write_fasta("small"), benchmark.scratch)
    yield format_comparison(
        "small",
        comparison.search_seconds,
        name,
        seconds,
        f"{name}: " + format_recall(comparison.hits, make_overlap_test(found)),
    )


def measure_storage_error(benchmark: Benchmark) -> Iterator[Row]:
    indices = {accession: index for index, accession in enumerate(benchmark.starter.catalogue.accessions)}
    hmms = read_hmms(benchmark.data / "pfam" / "pfam-subset.hmm.bz2")
    originals = {indices[get_family(hmm)]: hmm for hmm in hmms if get_family(hmm) in indices}
    proteins = benchmark.get_proteins("small")
    pairs = run_search(proteins, benchmark.starter, 1)
    exact = rescore_pairs(pairs, originals, proteins)
    yield compare_scores(
        "stored profiles", rescore_pairs(pairs, load_profiles(benchmark.starter), proteins), exact
    )
    yield compare_scores(
        "Pfam's own, another random seed", rescore_pairs(pairs, originals, proteins, seed=1), exact
    )


def get_envelope_scores(results: dict[int, Any]) -> dict[tuple[int, str, int, int], float]:
    return {
        (index, match.name, domain.env_from, domain.env_to): domain.envelope_score
        for index, matches in results.items()
        for match in matches
        for domain in match.domains
    }


def compare_scores(label: str, *results: dict[int, Any]) -> Row:
    """Compare two searches. Stochastic traceback makes envelopes sensitive to tiny changes in scores."""
    measured, exact = map(get_envelope_scores, results)
    forward = max(abs(measured[pair] - exact[pair]) for pair in measured.keys() & exact.keys())
    measured, exact = (
        {hit[:4]: hit.score for i, matches in r.items() for hit in extract_hits(i, matches)} for r in results
    )
    same = sum(abs(measured[key] - exact[key]) <= 0.1 for key in measured.keys() & exact.keys())
    note = f"{same:,} of {len(exact):,} have the same alignment and a score within 0.1 bit"
    return label, "", "Pfam's own", f"envelope scores within {forward:.3f} bit", note


ROWS: dict[str, Callable[[Benchmark], Iterator[Row]]] = {
    "search": measure_search,
    "command": measure_whole_command,
    "cold": measure_cold_start,
    "threads": measure_threads,
    "full": measure_full_library,
    "hmmscan": lambda benchmark: measure_baseline(benchmark, "hmmscan", run_hmmscan),
    "mmseqs": lambda benchmark: measure_baseline(benchmark, "MMseqs2", run_mmseqs),
    "storage": measure_storage_error,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS)[:4])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    args = parser.parse_args()
    print("| What | nanotext | Against | Result | Domains found, and notes |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(args.data, Path(scratch))
        for name in args.rows:
            for row in ROWS[name](benchmark):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
