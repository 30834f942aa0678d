"""Queries on the domain vectors: nearest neighbours, analogies and outliers."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices
from nanotext_core.embedding.model import Embedding
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.pfam.families import Family, find_family, load_pfam_families

Row = tuple[object, ...]
NEIGHBOUR_COLUMNS = ("query", "rank", "pfam", "name", "similarity", "description")
OUTLIER_COLUMNS = ("pfam", "name", "similarity", "odd", "description")


class DomainSpace:
    """Unit `vectors` (families, dimensions). Methods take accessions or names, and return accessions."""

    def __init__(self, embedding: Embedding) -> None:
        if not embedding.domain_families:
            raise NanotextError("this model has no domain vectors: it was trained without gene order")
        self.families, self.vectors = embedding.domain_families, normalize_rows(embedding.domain_vectors)
        self._row_by_family = {family: row for row, family in enumerate(self.families)}

    def get_row_index(self, text: str) -> int:
        family = text if text in self._row_by_family else find_family(text)
        if family is None:
            names = {info.name.lower(): info.name for info in map(get_family_info, self.families)}
            similar = " or ".join(names[name] for name in get_close_matches(text.lower(), names, 3))
            suggestion = f"; did you mean {similar}?" if similar else ""
            raise NanotextError(f"{text!r} is not a Pfam accession or name{suggestion}")
        if family not in self._row_by_family:
            raise NanotextError(
                f"{text} is not among the {len(self.families):,} families that this model saw in gene order; "
                "a model trained on genomes annotated with all of Pfam has more"
            )
        return self._row_by_family[family]

    def find_nearest(self, family: str, top_k: int) -> list[tuple[str, float]]:
        row = self.get_row_index(family)
        return self._rank_by_cosine(self.vectors[row], [row], top_k)

    def solve_analogy(self, first: str, minus: str, plus: str, top_k: int) -> list[tuple[str, float]]:
        """Return the families nearest to first - minus + plus, other than these three."""
        rows = [self.get_row_index(family) for family in (first, minus, plus)]
        target = normalize_rows(np.array([1, -1, 1], np.float32) @ self.vectors[rows])
        return self._rank_by_cosine(target, rows, top_k)

    def rank_outliers(self, families: Sequence[str]) -> list[tuple[str, float]]:
        """Return each family with its cosine to the centroid of `families`, in ascending order."""
        rows = [self.get_row_index(family) for family in families]
        if len(rows) < 3 or len(set(rows)) < 2:
            raise NanotextError("the odd one out needs at least three domains, not all of one family")
        cosines = compute_centroid_similarity(self.vectors[rows], np.zeros(1, np.intp))
        cosine_by_family = dict(zip((self.families[row] for row in rows), cosines.tolist(), strict=True))
        return sorted(cosine_by_family.items(), key=lambda pair: pair[1])

    def tabulate_neighbours(self, families: Sequence[str], top_k: int, is_analogy: bool) -> Iterator[Row]:
        """Yield rows of NEIGHBOUR_COLUMNS for each family, or for the analogy of three."""
        accessions = [self.families[self.get_row_index(family)] for family in families]
        if is_analogy:
            first, minus, plus = accessions
            results = {f"{first} - {minus} + {plus}": self.solve_analogy(first, minus, plus, top_k)}
        else:
            results = {family: self.find_nearest(family, top_k) for family in accessions}
        for query, neighbours in results.items():
            for rank, (pfam, cosine) in enumerate(neighbours, 1):
                info = get_family_info(pfam)
                yield query, rank, pfam, info.name, round(cosine, 4), info.description

    def tabulate_outliers(self, families: Sequence[str]) -> Iterator[Row]:
        """Yield rows of OUTLIER_COLUMNS."""
        for rank, (pfam, cosine) in enumerate(self.rank_outliers(families)):
            info = get_family_info(pfam)
            yield pfam, info.name, round(cosine, 4), "no" if rank else "yes", info.description

    def _rank_by_cosine(self, target: Floats, excluded: list[int], top_k: int) -> list[tuple[str, float]]:
        cosines = self.vectors @ target
        order = np.argsort(-cosines, kind="stable")
        rows = order[~np.isin(order, excluded)][:top_k]
        return [(self.families[row], float(cosines[row])) for row in rows]


def compute_centroid_similarity(unit_vectors: Floats, starts: Indices) -> Floats:
    """Return the cosine (rows,) of `unit_vectors` (rows, dimensions) to their groups' centroids.

    A group is a run of rows, and `starts` (groups,) holds the first row of each.
    """
    centroids = normalize_rows(np.add.reduceat(unit_vectors, starts))
    sizes = np.diff(starts, append=len(unit_vectors))
    return np.asarray(np.vecdot(unit_vectors, centroids.repeat(sizes, axis=0)))


def get_family_info(family: str) -> Family:
    return load_pfam_families().get(family, Family())
