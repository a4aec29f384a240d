"""What this machine can do at best, and what the factorization machine asks of it for a pair."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.fm import BLOCK, RUN_LENGTH, FactorizationMachine
from itemrec_assets.models.kernels.adagrad import latent_rows
from itemrec_assets.models.kernels.jit import kernel
from itemrec_assets.models.kernels.matrices import read_counts, read_features
from itemrec_assets.models.kernels.rows import Rows, prefetch
from itemrec_assets.models.kernels.runs import Pairs
from itemrec_assets.models.kernels.threads import map_threads

ROUNDS, TOUCHES, AHEAD = 20_000_000, 2_000_000, 16
WIDTHS = 80, 160
"""Enough lanes to keep the multipliers busy, and few enough to stay in narrow or wide registers."""

# In operations a factor: an inner product, or the adding of a multiple, is two.
SCORE, GRADIENT, STEP = 2, 2, 6


class Work(NamedTuple):
    flops: float
    bytes: float
    """Of the model's rows, read and written. A block's own copies are not counted."""


def work_a_pair(machine: FactorizationMachine, counts: sparse.csr_array, features: Any) -> Work:
    """Without the padding of rows, or the loss function, among the flops."""
    pairs = Pairs(read_counts(counts), RUN_LENGTH)
    side = read_features(features, pairs.of_track)
    negatives = machine.negatives if machine.loss == "logistic" else 0
    runs_of_track = np.bincount(pairs.runs["track"], minlength=counts.shape[0])
    uses = runs_of_track.repeat(np.diff(side.offsets)) / counts.nnz
    runs = len(pairs.runs) / counts.nnz
    pooled = runs / BLOCK * (RUN_LENGTH * negatives + side.common)
    stepped = 1 + runs + uses[side.ids >= side.common].sum() + pooled
    flops = (
        (1 + negatives) * (SCORE + 2 * GRADIENT)
        + (runs + uses.sum()) * (2 * SCORE + 2 * GRADIENT)
        + stepped * STEP
    )
    return Work(flops * machine.factors, stepped * 2 * latent_rows(1, machine.factors).array.nbytes)


def peak_flops(threads: int) -> float:
    """A second, by fused multiply-adds that touch no memory."""

    def rate(width: int) -> float:
        seconds = _least_seconds(lambda _: _multiply_add(Rows(1, width), 0.5, ROUNDS), threads)
        return 2 * width * ROUNDS * threads / seconds

    return max(map(rate, WIDTHS))


def peak_bytes(counts: sparse.csr_array, factors: int, threads: int) -> float:
    """A second, by reading and writing the rows of these contexts in a random order."""
    rows = latent_rows(counts.shape[0], factors)
    orders = np.random.default_rng(0).choice(counts.indices, (threads, TOUCHES))
    seconds = _least_seconds(lambda thread: _touch(rows, orders[thread]), threads)
    return 2 * rows.array[0].nbytes * orders.size / seconds


def _least_seconds(work: Callable[[int], None], threads: int) -> float:
    def timed() -> float:
        began = time.perf_counter()
        map_threads(work, range(threads), threads)
        return time.perf_counter() - began

    return min(timed() for _ in range(4))


@kernel
def _multiply_add(rows: Any, number: float, rounds: int) -> None:
    lanes = rows[0]
    for _ in range(rounds):
        lanes = lanes * number + number
    rows[0] = lanes


@kernel
def _touch(rows: Any, order: np.ndarray) -> None:
    for place in range(len(order)):
        prefetch(rows, order[min(place + AHEAD, len(order) - 1)])
        rows[order[place]] += 1
