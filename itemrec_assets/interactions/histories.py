"""Listeners' tracks in time order, as the flat arrays that windows and kernels read."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True)
class Histories:
    """Listener i heard tracks[offsets[i]:offsets[i + 1]], each once. None is empty."""

    offsets: NDArray[np.int64]
    tracks: NDArray[np.int32]
    seconds: NDArray[np.int64]
    """When each was first heard, since 1970."""
    users: NDArray[np.int32]
    """The person behind each listener. Several share one where listeners are sessions."""
    track_count: int
    positive: NDArray[np.bool_]
    """Whether each entry is a positive."""

    @classmethod
    def of(cls, rows: pl.DataFrame, track_count: int) -> Histories:
        """From rows of listener, user, track, timestamp and maybe positive, in listening order."""
        runs = rows["listener"].rle().struct.field("len").to_numpy()
        offsets = np.concatenate([[0], runs.cumsum(dtype=np.int64)]).astype(np.int64)
        return cls(
            offsets,
            rows["track"].to_numpy().astype(np.int32),
            rows["timestamp"].dt.epoch("s").to_numpy().astype(np.int64),
            rows["user"].to_numpy()[offsets[:-1]].astype(np.int32),
            track_count,
            rows["positive"].to_numpy() if "positive" in rows else np.ones(len(rows), bool),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def listeners(self) -> NDArray[np.int32]:
        """The listener of each entry of `tracks`."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def between(self, first: int, last: int) -> Histories:
        """The listeners from `first` up to, but not including, `last`."""
        entries = slice(self.offsets[first], self.offsets[last])
        return Histories(
            self.offsets[first : last + 1] - self.offsets[first],
            self.tracks[entries],
            self.seconds[entries],
            self.users[first:last],
            self.track_count,
            self.positive[entries],
        )

    def matrix(self) -> sparse.csr_array:
        """Listeners x tracks, with a 1 for each entry."""
        ones = np.ones(len(self.tracks), np.float32)
        cells = (self.listeners(), self.tracks)
        return sparse.csr_array((ones, cells), shape=(len(self), self.track_count))
