"""One interface to the vector formats: our HDF5, NumPy and text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched

import numpy as np

from nanotext_core.core.features import EmbeddedBatch, FeatureBatch, GenomeFeatures
from nanotext_core.core.records import OK
from nanotext_core.formats.vectors.hdf5 import BATCH_SIZE, IMPORTED_PREFIX, read_vectors
from nanotext_core.formats.vectors.npz import read_numpy_vectors
from nanotext_core.formats.vectors.text import LabelledVector, VectorMetadata, read_vector_text
from nanotext_core.io.hdf5 import read_hdf5_kind
from nanotext_core.io.streams import PathLike
from nanotext_core.pfam.families import find_family
from nanotext_core.pfam.search_space import normalize_accession, parse_pfam_number

_DOCUMENT_PREFIX = "*dt_"  # gensim's mark on a document's vector, in a file that also holds words


@dataclass
class VectorFile:
    """Our own batches, labelled rows, or a model. A row whose id is a Pfam accession is a domain's vector."""

    path: PathLike
    read_rows: Callable[[VectorMetadata], Iterable[LabelledVector]] = lambda metadata: ()
    read_batches: Callable[[bool], Iterable[EmbeddedBatch]] | None = None  # takes `loci`
    is_model: bool = False

    @cached_property
    def has_genomes(self) -> bool:
        rows = self.read_rows(VectorMetadata())
        return self.read_batches is not None or any(_is_genome(row.name) for row in rows)

    @property
    def has_counts(self) -> bool:
        return bool(next(self.read_genome_batches(loci=False)).profiles.families)

    def read_domain_vectors(self) -> list[LabelledVector]:
        """Return the first version of each family, since gensim sorts words by frequency."""
        rows: dict[str, LabelledVector] = {}
        for row in self.read_rows(VectorMetadata()):
            if pfam := find_family(row.name):
                rows.setdefault(pfam, row._replace(name=pfam))
        return list(rows.values())

    def read_genome_batches(self, loci: bool) -> Iterator[EmbeddedBatch]:
        if self.read_batches:
            return iter(self.read_batches(loci))
        metadata = VectorMetadata()
        rows = (row for row in self.read_rows(metadata) if _is_genome(row.name))
        return (_build_imported_batch(part, metadata) for part in batched(rows, BATCH_SIZE, strict=False))


def open_vector_hdf5(path: PathLike) -> VectorFile:
    if read_hdf5_kind(path) == "nanotext model":
        return VectorFile(path, is_model=True)
    return VectorFile(path, read_batches=lambda loci: read_vectors(path, loci=loci))


def open_numpy_vectors(path: PathLike) -> VectorFile:
    content = read_numpy_vectors(path)
    if isinstance(content, EmbeddedBatch):
        return VectorFile(path, read_batches=lambda loci: [content])
    return VectorFile(path, lambda metadata: content)


def open_vector_text(path: PathLike) -> VectorFile:
    return VectorFile(path, partial(read_vector_text, path))


def _is_genome(name: str) -> bool:
    # nanotext's vocabulary has "unknown" for a gene without domains.
    return parse_pfam_number(normalize_accession(name)) is None and name != "unknown"


def _build_imported_batch(rows: tuple[LabelledVector, ...], metadata: VectorMetadata) -> EmbeddedBatch:
    """No predictor can use vectors without counts, so the model id gets IMPORTED_PREFIX."""
    features = [
        GenomeFeatures(
            name.removeprefix(_DOCUMENT_PREFIX),
            status="failed: the vector is all zeros" if status == OK and not vector.any() else status,
        )
        for name, vector, status in rows
    ]
    vectors = np.array([row.vector for row in rows])
    model_id = IMPORTED_PREFIX + (metadata.model_id.removeprefix(IMPORTED_PREFIX) or f"{vectors.shape[1]}d")
    return EmbeddedBatch(FeatureBatch.from_features(features, ()), vectors, model_id, metadata.entity)
