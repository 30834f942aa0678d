"""Nucleotide similarity from MinHash sketches of the genomes in a vector file."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sourmash import MinHash

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.progress import track_progress
from nanotext_core.formats.sequences import signatures
from nanotext_core.io.id_matching import match_ids
from nanotext_core.io.inputs import InputFile

log = logging.getLogger(__name__)

_MIN_JACCARD_FOR_ANI = 0.01  # 5 hashes of 500; fewer may all be from one conserved gene


class GenomeSketches:
    """Sketches from sequence and signature files. A genome's sequence takes precedence over its signature."""

    def __init__(
        self,
        genomes: Sequence[str],
        input_files: Sequence[InputFile],
        kmer_size: int,
        hash_count: int,
        threads: int = 1,
    ) -> None:
        self.kmer_size, self._hash_count = kmer_size, hash_count
        self._sketches: dict[str, MinHash] = {}
        self._errors: list[NanotextError] = []
        sequence_files, stored_sketches = [], []
        for input_file in input_files:
            with self._record_error():
                if signatures.is_signature_file(input_file):
                    stored_sketches += list(signatures.read_signatures(input_file, kmer_size))
                else:
                    sequence_files.append(input_file)
        self._add_signatures(genomes, [sketch for sketch in stored_sketches if len(sketch.minhash)])
        indices = match_ids([file.genome for file in sequence_files], genomes)
        matches = list(zip(indices, sequence_files, strict=True))
        self._add_sequences({genomes[index]: file for index, file in matches if index >= 0}, threads)
        if not self._sketches:
            problem = (
                f"no input, such as {input_files[0].path}, holds nucleotides of a genome in the vector file"
            )
            raise self._errors[0] if self._errors else NanotextError(f"{problem}, such as {genomes[0]!r}")
        for error in self._errors:
            log.warning("skipped %s", error)
        if paths := [file.path for index, file in matches if index < 0]:
            log.warning("%d sequence files, such as %s, match no genome with a vector", len(paths), paths[0])
        if missing := [genome for genome in genomes if genome not in self._sketches]:
            log.warning("%d genomes, such as %r, have no nucleotide sequence", len(missing), missing[0])

    @contextmanager
    def _record_error(self) -> Iterator[None]:
        try:
            yield
        except NanotextError as error:
            self._errors.append(error)

    def _add_sequences(self, files: dict[str, InputFile], threads: int) -> None:
        def add_sketch(genome: str) -> None:
            with self._record_error():
                if len(
                    sketch := signatures.sketch_sequences(files[genome], self.kmer_size, self._hash_count)
                ):
                    self._sketches[genome] = sketch

        with ThreadPoolExecutor(threads) as pool:
            list(track_progress(pool.map(add_sketch, files), "sketch", " genomes", len(files)))

    def _add_signatures(self, genomes: Sequence[str], sketches: list[signatures.Sketch]) -> None:
        """Match `sketches` to `genomes` by each of their names in turn."""
        for name_index in range(len(sketches[0].names) if sketches else 0):
            genomes = [genome for genome in genomes if genome not in self._sketches]
            indices = match_ids([sketch.names[name_index] for sketch in sketches], genomes)
            for index, sketch in zip(indices, sketches, strict=True):
                if index >= 0 and self._sketches.setdefault(genomes[index], sketch.minhash) != sketch.minhash:
                    raise NanotextError(f"{genomes[index]!r} has several sketches: give one for each genome")
            sketches = [sketch for index, sketch in zip(indices, sketches, strict=True) if index < 0]

    def compute_similarity(self, first: str, second: str) -> tuple[float, float | None] | None:
        """Return the Jaccard index and the average nucleotide identity (ANI), or None without a sketch.

        The ANI is estimated from containment, which an incomplete genome does not lower.
        """
        if first not in self._sketches or second not in self._sketches:
            return None
        pair = self._sketches[first], self._sketches[second]
        if (jaccard := signatures.estimate_jaccard(*pair)) < _MIN_JACCARD_FOR_ANI:
            return jaccard, None
        return jaccard, signatures.estimate_containment(*pair) ** (1 / self.kmer_size)
