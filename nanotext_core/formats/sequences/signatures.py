"""MinHash sketches: read from sourmash's files, or made from sequences."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sourmash import MinHash, load_file_as_signatures
from sourmash.exceptions import SourmashError

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.registry import JSON, ZIP, detect_format
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.io.inputs import InputFile
from nanotext_core.io.streams import open_bytes


class Sketch(NamedTuple):
    names: tuple[str, ...]  # candidate genome ids, the most likely first
    minhash: MinHash


def is_signature_file(input_file: InputFile) -> bool:
    return detect_format(input_file) in (JSON, ZIP)


def read_signatures(input_file: InputFile, k: int) -> Iterator[Sketch]:
    path = input_file.path
    try:
        with open_bytes(path) as stream, tempfile.NamedTemporaryFile(buffering=0) as copy:
            if is_compressed := not stream.seekable():  # sourmash decompresses only gzip
                shutil.copyfileobj(stream, copy)
            signatures = list(load_file_as_signatures(copy.name if is_compressed else str(path)))
    except (ValueError, SourmashError, zipfile.BadZipFile) as error:
        raise NanotextError(f"{path} is not a sourmash signature file, or is damaged") from error
    usable = [entry for entry in signatures if entry.minhash.ksize == k and entry.minhash.is_dna]
    if not usable:
        kinds = sorted({f"{entry.minhash.moltype} k={entry.minhash.ksize}" for entry in signatures})
        raise NanotextError(f"{path} has no DNA sketch with k={k} (it has: {', '.join(kinds) or 'none'})")
    file_id = input_file.genome.removesuffix(".zip").removesuffix(".sig") if len(usable) == 1 else ""
    for entry in usable:
        if entry.minhash.seed != MinHash(1, k).seed:
            raise NanotextError(f"{path} was not sketched with sourmash's default seed")
        names = file_id, entry.name, entry.filename, entry.name.partition(" ")[0]
        yield Sketch(names, entry.minhash.flatten())


def sketch_sequences(input_file: InputFile, k: int, hash_count: int) -> MinHash:
    """Sketch the contigs, skipping k-mers with ambiguous bases. A file of proteins gives an empty sketch."""
    sketch = MinHash(hash_count, k)
    for contig in read_sequences(input_file).contigs:
        sketch.add_sequence(contig.bases, force=True)
    return sketch


def estimate_jaccard(first: MinHash, second: MinHash) -> float:
    """Estimate the Jaccard index, after downsampling sketches of different sizes or kinds to a common one."""
    if first.scaled and second.scaled:
        return float(first.jaccard(second, downsample=True))
    if first.num != second.num:
        size = min(sketch.num or len(sketch) for sketch in (first, second))
        first, second = _downsample(first, size), _downsample(second, size)
    return float(first.jaccard(second))


def estimate_containment(first: MinHash, second: MinHash) -> float:
    """Estimate the fraction of the smaller genome's k-mers in the larger. The sketches must share a hash.

    Only hashes up to the smaller of the two maxima count, since both sketches hold all of those.
    """
    first_hashes, second_hashes = (np.fromiter(sketch.hashes, np.uint64) for sketch in (first, second))
    cutoff = min(first_hashes.max(), second_hashes.max())
    shared_count = len(np.intersect1d(first_hashes, second_hashes, assume_unique=True))
    return shared_count / int(min((first_hashes <= cutoff).sum(), (second_hashes <= cutoff).sum()))


def _downsample(sketch: MinHash, size: int) -> MinHash:
    downsampled = MinHash(size, sketch.ksize)
    downsampled.add_many(sketch)
    return downsampled
