"""The two views of a track that make up its vector, and their training.

One softmax cannot both order the whole catalogue and get the top twenty right: the first wants a
smooth, regularised space, and the second a sharp one that remembers pairs. So each gets its own.
"""

from functools import lru_cache, partial
from itertools import count
from math import ceil
from typing import NamedTuple

import numpy as np

from itemrec_assets.models.itemx.design import Design, scatter
from itemrec_assets.models.itemx.evidence import Evidence, Floats
from itemrec_assets.models.itemx.shards import Shard
from itemrec_assets.models.kernels.cosine import BATCH, Scratch, Step, Tracks, train_batches
from itemrec_assets.models.kernels.cosine_pairs import Entries, Window, draw_pairs
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.kernels.sampling import generator
from itemrec_assets.models.kernels.threads import map_threads
from itemrec_assets.models.recipe import Parameters
from itemrec_assets.project.directions import unit
from itemrec_assets.project.progress import progress

RATE = 0.1
TINY_LENGTH = 0.01
CHUNK = 1 << 15  # pairs, which are shuffled in the cache
FEWEST_PAIRS = 5000  # an epoch
MOST_VISITS = 3_000_000  # entries that an epoch may scan to make up that number
FULL_PAIRS = 5_000_000  # an epoch; a third of any more are drawn
HIT_QUANTILE = 0.99
POPULARITY_RANGE = 50


class View(NamedTuple):
    name: str
    window: Window
    sharpness: float
    """What multiplies a cosine in the softmax."""
    negative_exponent: float
    regularisation: float
    origin: float
    """The length of the vector that all tracks start from, and are drawn back to."""
    identity: float
    """The length that a creator's or an album's row starts with."""


def views(parameters: Parameters) -> tuple[View, View]:
    taste = View(
        "taste",
        Window(3 * parameters["radius"], 0.9),
        sharpness=8.0,
        negative_exponent=0.95,
        regularisation=parameters["regularisation"],
        origin=0.6,
        identity=TINY_LENGTH,
    )
    detail = View(
        "detail",
        Window(parameters["radius"], 1.0),
        sharpness=12.0,
        negative_exponent=parameters["negative_exponent"],
        regularisation=0.0,
        origin=0.5,
        identity=0.7,
    )
    return taste, detail


def first_rows(view: View, design: Design, factors: int, seed: int) -> Rows:
    rows = Rows(len(design.names), factors + 1)
    lengths = np.where(design.identifies, view.identity, TINY_LENGTH)
    scatter(rows.array[:, :factors], design.names, lengths, seed)
    rows.array[:, -1] = 1  # the AdaGrad sum
    return rows


def unit_vectors(view: View, design: Design, rows: Rows, factors: int) -> Floats:
    vectors = (design.matrix @ rows.array)[:, :factors]
    vectors[:, 0] += view.origin
    return unit(vectors, out=vectors)


def negative_weights(mass: Floats, exponent: float) -> Floats:
    """Turns a batch's tracks, which come in proportion to their mass, into mass^exponent.

    A low exponent draws popular tracks towards everything. That stops at the top hundredth, so
    that a hit gains nothing from being played by everybody.
    """
    hit = np.quantile(mass[mass > 0], HIT_QUANTILE, method="lower")
    return (mass / hit).clip(1 / POPULARITY_RANGE, 1) ** np.float32(exponent - 1)


def schedule(pairs: float, entries: int) -> tuple[int, float]:
    """An epoch's rounds over entries that weigh `pairs`, and the share of each that is drawn."""
    rounds = min(ceil(FEWEST_PAIRS / pairs), ceil(MOST_VISITS / entries))
    return rounds, min(1, (FULL_PAIRS + (pairs - FULL_PAIRS) / 3) / pairs)


class Chunk(NamedTuple):
    number: int
    shard: Shard
    place: int
    of: int
    """Its place among the shard's chunks, and their count."""


def chunks_by_shard(shards: list[Shard], chances: str, share: float) -> list[list[Chunk]]:
    counts = [
        max(1, ceil(share * shard[chances].sum(dtype=np.float64) / CHUNK)) for shard in shards
    ]
    numbers = count()
    return [
        [Chunk(next(numbers), shard, place, of) for place in range(of)]
        for shard, of in zip(shards, counts, strict=True)
    ]


def train(
    view: View,
    rows: Rows,
    design: Design,
    evidence: Evidence,
    chances: str,
    epochs: int,
    seed: tuple[int, ...],
    threads: int,
) -> list[float]:
    """Gives each epoch's mean loss. `chances` names the shards' array of chances to be drawn."""
    if not evidence.mass.any():
        return []
    rounds, share = schedule(float(evidence.mass.sum(dtype=np.float64)), evidence.listens)
    chunks, matrix = chunks_by_shard(evidence.shards, chances, rounds * share), design.matrix
    negatives = negative_weights(evidence.mass, view.negative_exponent)
    offsets = matrix.indptr.astype(np.int64)
    tracks = Tracks(offsets, matrix.indices, matrix.data, negatives, design.shared, design.centred)
    step = Step(np.float32(view.sharpness), np.float32(RATE), np.float32(view.regularisation))
    origin = Rows(1, rows.width)
    origin.array[0, 0] = view.origin

    @lru_cache(2)
    def opened(shard: Shard) -> tuple[Entries, Floats]:
        return shard.entries(), shard[chances]

    def train_chunk(epoch: int, chunk: Chunk) -> tuple[float, int]:
        state, pairs = generator(*seed, epoch, chunk.number), np.empty((2 * CHUNK, 2), np.int32)
        drawing = np.float32(share), view.window, chunk.place, chunk.of, rounds
        drawn = draw_pairs(state, *opened(chunk.shard), *drawing, pairs)
        whole = pairs[: drawn - drawn % BATCH].ravel()
        scratch = Scratch.of(rows.width, design.shared)
        return train_batches(rows, origin, tracks, whole, step, scratch), len(whole)

    losses, random = [], np.random.default_rng(seed)
    for epoch in range(epochs):
        tasks = [chunk for shard in random.permutation(len(chunks)) for chunk in chunks[shard]]
        results = map_threads(partial(train_chunk, epoch), tasks, threads)
        loss, terms = np.sum(results, axis=0)
        losses.append(float(loss / max(1, terms)))
        progress(f"itemx {view.name}, epoch {epoch + 1} of {epochs}: loss {losses[-1]:.4f}")
    return losses
