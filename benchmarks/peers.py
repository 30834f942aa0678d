"""The alternative tools that verbs.py times. Their set-up is not timed."""

import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd
from Bio import SearchIO, SeqIO
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from simulation import simulate_genomes
from verb_inputs import LARGE_COUNT, MEDIUM_COUNT

from nanotext_core import api
from nanotext_core.io.streams import open_text
from nanotext_core.reference.count_index import CountIndex

_INFERRED_COUNT = 10


class Peer(NamedTuple):
    """An alternative tool. `prepare` takes the first input, and returns a function or a command line."""

    name: str
    prepare: Callable[[Path], Callable[[], object] | list[object]]
    scale: float = 1  # if it does only a part of the work


def _prepare_inference(get_document: Callable[[], list[str]] | None, _: Path) -> Callable[[], object]:
    names, rng = (
        np.array(api.Model().load_part("reference", CountIndex).families),
        np.random.default_rng(0),
    )
    corpus = [rng.permutation(np.repeat(names, counts)).tolist() for _, counts, _ in simulate_genomes(100)]
    mean = np.mean(
        [counts.sum() for _, counts, _ in simulate_genomes(MEDIUM_COUNT)]
    )  # its time grows with a genome's size
    mean_sized = sorted(corpus, key=lambda words: abs(len(words) - mean))[:_INFERRED_COUNT]
    documents = [get_document()] * _INFERRED_COUNT if get_document else mean_sized
    # Words that the model lacks would cost gensim nothing.
    tagged = [TaggedDocument(words, [tag]) for tag, words in enumerate([*corpus, documents[0]])]
    model = Doc2Vec(tagged, dm=0, epochs=1, min_count=1)
    return lambda: [model.infer_vector(words, epochs=200) for words in documents]


def make_gensim_peer(get_document: Callable[[], list[str]] | None = None) -> Peer:
    """Run the paper's 200 epochs on one document, or else on simulated ones of the mean size."""
    return Peer(
        "gensim's `infer_vector`", partial(_prepare_inference, get_document), LARGE_COUNT / _INFERRED_COUNT
    )


def make_pandas_peer(**options: object) -> Peer:
    read = partial(pd.read_csv, **{"sep": "\t", "low_memory": False} | options)
    return Peer("pandas, parsing alone", lambda path: partial(read, path))


def make_biopython_peer(module: ModuleType, format_name: str) -> Peer:
    def parse(path: Path) -> None:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            with open_text(file) as stream:
                deque(module.parse(stream, format_name), 0)

    return Peer("Biopython, parsing alone", lambda path: partial(parse, path))


def make_script_peer(name: str, code: str) -> Peer:
    """Run `code` as a process, with the input in `path`."""
    return Peer(name, lambda path: [sys.executable, "-c", f"import sys; path = sys.argv[1]; {code}", path])


DOMTBLOUT, GENBANK = make_biopython_peer(SearchIO, "hmmsearch3-domtab"), make_biopython_peer(SeqIO, "genbank")
_LOAD_VECTORS = "from gensim.models import KeyedVectors; vectors = KeyedVectors.load_word2vec_format(path)"
WORD2VEC = make_script_peer("gensim, parsing alone", _LOAD_VECTORS)
MOST_SIMILAR = make_script_peer(
    "gensim's `most_similar`", _LOAD_VECTORS + "; vectors.most_similar('PF00005')"
)
HMMPRESS = make_script_peer(
    "pyhmmer's `hmmpress`",
    "import pyhmmer, tempfile; directory = tempfile.TemporaryDirectory(); "
    "pyhmmer.hmmpress(pyhmmer.plan7.HMMFile(path), directory.name + '/library')",
)
_SKETCH = ("-m", "sourmash", "sketch", "dna", "-p", "k=31,num=500", "-o", "-")
SOURMASH = Peer("`sourmash sketch` alone", lambda path: [sys.executable, *_SKETCH, *path.iterdir()])
