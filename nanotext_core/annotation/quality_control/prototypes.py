"""Lineage prototypes: how often each family occurs in each GTDB order, and the marker genes that follow."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from nanotext_core.core.features import Floats, Indices

# Raising a single-copy frequency to this power leaves weight only on the near-universal families.
MARKER_EXPONENT = 8


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Frequencies are fractions of genomes, with every genus weighted equally."""

    independence: Floats  # (families,): one over the number of marker genes that are lost together
    rarity: Floats  # (families,): the log of how far below 10% of genera a family's frequency lies, or 0
    presence: Floats  # (orders, families): at least one copy; never 0
    single_copy: Floats  # (orders, families): exactly one copy
    domain_presence: Floats  # (domains of life, families)
    domain_single_copy: Floats  # (domains of life, families)

    def select_families(self, columns: Indices) -> Self:
        """Return the prototypes as a search for only these families would see them."""
        return type(self)(*(getattr(self, field.name)[..., columns] for field in fields(self)))

    @cached_property
    def prevalence(self) -> Floats:
        """Shape (families,): the mean presence over the orders."""
        return np.asarray(self.presence.mean(axis=0))

    @cached_property
    def background(self) -> Floats:
        """Shape (families,): the multinomial distribution of families over all orders."""
        smoothed = self.prevalence + np.float32(1e-3)
        return np.asarray(smoothed / smoothed.sum())

    @cached_property
    def distributions(self) -> Floats:
        """Shape (orders, families): each order's multinomial distribution, divided by the background."""
        return np.asarray(self.presence / self.presence.sum(axis=1, keepdims=True) / self.background)

    @cached_property
    def log_distributions(self) -> Floats:
        return np.log(self.distributions)

    @cached_property
    def similarity(self) -> Floats:
        """Shape (orders, orders): the cosine between the orders' deviations from the background."""
        deviations = (self.distributions - 1) * np.sqrt(self.background)
        deviations /= np.linalg.norm(deviations, axis=1, keepdims=True) + np.float32(1e-9)
        return np.asarray(deviations @ deviations.T)

    @cached_property
    def order_markers(self) -> Floats:
        """Shape (orders, families): the weight of each family as a single-copy marker of each order."""
        return self._weigh_markers(self.single_copy)

    @cached_property
    def domain_markers(self) -> Floats:
        """Shape (domains of life + 1, families): marker weights of each domain, then those that all share."""
        return self._weigh_markers(np.vstack([self.domain_single_copy, self.domain_single_copy.min(axis=0)]))

    def _weigh_markers(self, single_copy: Floats) -> Floats:
        # Subnormal weights would slow down every product.
        weights = np.where(single_copy > 0.1, single_copy, 0) ** MARKER_EXPONENT * self.independence
        return np.asarray(weights, np.float32)
