"""Patients with known follow-up, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from brats_viewer.survival.curves import LONG_OVER_DAYS, class_index


@dataclass(frozen=True, eq=False)
class Patients:
    """`values` is (patients, names), NaN where unknown. `days` run to death, or else to when they were last seen."""

    ids: np.ndarray
    names: tuple[str, ...]
    values: np.ndarray
    days: np.ndarray
    died: np.ndarray
    cohorts: np.ndarray
    images: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.days)

    @property
    def classes(self) -> np.ndarray:
        return class_index(self.days)

    @property
    def class_is_known(self) -> np.ndarray:
        return self.died | (self.days > LONG_OVER_DAYS)

    def rows(self, rows: np.ndarray) -> Self:
        arrays = {name: array[rows] for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]

    def columns(self, names: Sequence[str]) -> Self:
        """A name that they lack is unknown for all."""
        place = {name: column for column, name in enumerate(self.names)}
        padded = np.column_stack([self.values, np.full(len(self), np.nan)])
        return replace(self, names=tuple(names), values=padded[:, [place.get(name, -1) for name in names]])

    def shuffled(self, seed: int) -> Self:
        """Each with another's outcome, so that there is nothing to learn."""
        order = np.random.default_rng(seed).permutation(len(self))
        return replace(self, days=self.days[order], died=self.died[order])
