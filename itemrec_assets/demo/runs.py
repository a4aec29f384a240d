"""Arithmetic on runs: consecutive rows that belong to one owner, such as an album's tracks."""

from typing import NamedTuple

import numpy as np


class Runs(NamedTuple):
    sizes: np.ndarray
    """One an owner; none is zero."""
    first: np.ndarray
    """Each owner's first row."""
    owner: np.ndarray
    """One a row."""

    @classmethod
    def sized(cls, sizes: np.ndarray) -> Runs:
        return cls(sizes, np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes))

    @classmethod
    def of(cls, labels: np.ndarray) -> Runs:
        """A run for each stretch of equal labels, which are never negative."""
        return cls.sized(np.diff(np.flatnonzero(np.diff(labels, prepend=-1, append=-1))))

    @classmethod
    def covering(cls, rows: int, sizes: np.ndarray) -> Runs:
        """As many of the sizes as it takes to reach `rows`, with the last cut short."""
        return cls.of(np.searchsorted(np.cumsum(sizes), np.arange(rows), side="right"))

    def position(self) -> np.ndarray:
        """Each row's place in its run, from 0."""
        return np.arange(len(self.owner)) - self.first[self.owner]

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.first)

    def before(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of the earlier values in its run."""
        sums = np.cumsum(values) - values
        return sums - sums[self.first][self.owner]

    def share_out(self, totals: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Splits each owner's total exactly among its rows, in proportion to integer weights."""
        total, whole = totals[self.owner], self.total(weights)[self.owner]
        before = self.before(weights)
        return (before + weights) * total // whole - before * total // whole
