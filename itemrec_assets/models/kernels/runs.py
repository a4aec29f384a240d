"""Cuts a co-occurrence matrix into runs: a few pairs of one track, which are trained together."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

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
    """All that a kernel knows of the pairs, whether they come from a matrix or from a file."""

    runs: np.ndarray
    """Each is `length` pairs of `track`, from position `start` of the two arrays below."""
    contexts: np.ndarray
    counts: np.ndarray


class PairSource(Protocol):
    """What the trainer reads."""

    longest_run: int
    of_track: np.ndarray
    """How many pairs each track has."""
    occurrences: np.ndarray
    """The bounded counts of each context, summed."""

    def epoch(self, state: np.ndarray) -> Iterator[list[Chunk]]:
        """Every pair once, in a new order. One list is in memory at a time."""


class Pairs:
    """The entries of a canonical float32 matrix, which is read in place."""

    def __init__(self, matrix: sparse.csr_array, longest_run: int) -> None:
        offsets = matrix.indptr.astype(np.int64)
        self.contexts, self.counts = matrix.indices.astype(np.int32, copy=False), matrix.data
        self.of_track, self.longest_run = np.diff(offsets), longest_run
        self.runs = runs_of(offsets, longest_run)
        self.occurrences = np.zeros(matrix.shape[0])
        count_contexts(self.contexts, self.counts, self.occurrences)

    def epoch(self, state: np.ndarray) -> Iterator[list[Chunk]]:
        yield shuffled(Chunk(self.runs, self.contexts, self.counts), state)


def runs_of(offsets: np.ndarray, longest: int) -> np.ndarray:
    """For tracks whose pairs lie between these offsets."""
    runs = np.empty((-(-np.diff(offsets) // longest)).sum(), RUN)
    cut(offsets, longest, runs)
    return runs


def shuffled(whole: Chunk, state: np.ndarray) -> list[Chunk]:
    """Its runs, put in a new order in place, as tasks for the threads."""
    shuffle(whole.runs, state)
    return [whole._replace(runs=whole.runs[span]) for span in spans(len(whole.runs), CHUNK)]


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
def gather(runs: np.ndarray, source: np.ndarray, packed: np.ndarray) -> None:
    """Copy these runs' values, end to end."""
    filled = 0
    for run in runs:
        for pair in range(run.start, run.start + run.length):
            packed[filled] = source[pair]
            filled += 1


@kernel
def shuffle(runs: np.ndarray, state: np.ndarray) -> None:
    for i in range(1, len(runs)):
        a, b = runs[i], runs[random_below(state, i + 1)]
        a.start, b.start = b.start, a.start
        a.track, b.track = b.track, a.track
        a.length, b.length = b.length, a.length
