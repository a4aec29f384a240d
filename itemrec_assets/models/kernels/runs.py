"""Cuts a co-occurrence matrix into runs: a few pairs of one track, which are trained together."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.sampling import random_below
from itemrec_assets.models.kernels.threads import spans

RUN = np.dtype([("start", np.int64), ("track", np.int32), ("length", np.int32)])
MAX_COUNT = 100.0
"""A pair weighs in proportion to its count up to here, so that no pair drowns the others."""
CHUNK = 1 << 14
"""Runs that a thread takes at a time."""


class Chunk(NamedTuple):
    """All that a kernel knows of the pairs, so that a chunk could as well come from a file."""

    runs: np.ndarray
    """Each is `length` pairs of `track`, from position `start` of the two arrays below."""
    contexts: np.ndarray
    counts: np.ndarray


class Pairs:
    """The entries of a canonical float32 matrix, which is read in place."""

    def __init__(self, matrix: sparse.csr_array, longest_run: int) -> None:
        offsets = matrix.indptr.astype(np.int64)
        self.contexts, self.counts = matrix.indices.astype(np.int32, copy=False), matrix.data
        self.of_track, self.longest_run = np.diff(offsets), longest_run
        self.runs = np.empty((-(-self.of_track // longest_run)).sum(), RUN)
        cut(offsets, longest_run, self.runs)
        self.occurrences = np.zeros(matrix.shape[0])
        """The bounded counts of each context, summed."""
        count_contexts(self.contexts, self.counts, self.occurrences)

    def __len__(self) -> int:
        return len(self.counts)

    def chunks(self, state: np.ndarray) -> Iterator[Chunk]:
        """One epoch: every pair once, with the runs in a new order."""
        shuffle(self.runs, state)
        for span in spans(len(self.runs), CHUNK):
            yield Chunk(self.runs[span], self.contexts, self.counts)


@inlined
def later(chunk: Chunk, now: int, steps: int) -> Any:
    return chunk.runs[min(now + steps, len(chunk.runs) - 1)]


@inlined
def bounded(count: np.float32) -> np.float32:
    return min(count, np.float32(MAX_COUNT))


@kernel
def count_contexts(contexts: np.ndarray, counts: np.ndarray, occurrences: np.ndarray) -> None:
    for pair in range(len(contexts)):
        occurrences[np.uint32(contexts[pair])] += bounded(counts[pair])


@kernel
def cut(offsets: np.ndarray, longest: int, runs: np.ndarray) -> None:
    filled = 0
    for track in range(len(offsets) - 1):
        for start in range(offsets[track], offsets[track + 1], longest):
            run = runs[filled]
            run.start, run.track, run.length = (
                start,
                track,
                min(longest, offsets[track + 1] - start),
            )
            filled += 1


@kernel
def shuffle(runs: np.ndarray, state: np.ndarray) -> None:
    for i in range(1, len(runs)):
        a, b = runs[i], runs[random_below(state, i + 1)]
        a.start, b.start = b.start, a.start
        a.track, b.track = b.track, a.track
        a.length, b.length = b.length, a.length
