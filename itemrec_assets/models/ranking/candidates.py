"""The first stage: a few hundred played tracks a seed, from several cheap sources."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.lists import NO_TRACK, top_of_rows, top_of_sparse_rows
from itemrec_assets.models.ranking import loops
from itemrec_assets.models.ranking.block import Block, Pairs, Reached, Walk
from itemrec_assets.models.ranking.evidence import Evidence, Level, strongest
from itemrec_assets.models.ranking.loops import Floats, Numbers

CANDIDATES = 256
NEAREST_WARM, NEAREST_COLD = 150, 30
LATELY = 0.25


def nearest_tracks(evidence: Evidence, seeds: Numbers, threads: int) -> tuple[Numbers, Numbers]:
    training, embedding = evidence.training, evidence.embedding
    return (
        embedding.neighbours(seeds, training.warm, NEAREST_WARM, threads).tracks,
        embedding.neighbours(seeds, training.played & ~training.warm, NEAREST_COLD, threads).tracks,
    )


def appeal(evidence: Evidence) -> Floats:
    return evidence.audience("track") + 2 * evidence.audience("track", LATELY)


def best_members(evidence: Evidence, level: Level, n: int) -> sparse.csr_array:
    groups, weights = evidence.groups(level), evidence.once(appeal)
    totals = np.bincount(groups.of_track, weights).astype(np.float32)[groups.of_track]
    return strongest(groups.members(weights / np.maximum(totals, 1) ** 0.8), n)


def best_of(reached: Reached, n: int) -> Numbers:
    return top_of_sparse_rows(reached.matrix, n).tracks[reached.rows]


def same(level: Level) -> Callable[[Block, int], Numbers]:
    def source(block: Block, n: int) -> Numbers:
        groups = block.evidence.groups(level).of_track[block.seeds]
        groups, rows = np.unique(groups, return_inverse=True)
        return best_of(Reached(block.evidence.once(best_members, level, n)[groups], rows), n)

    return source


def heard_near(walk: Walk) -> Callable[[Block, int], Numbers]:
    def source(block: Block, n: int) -> Numbers:
        matrix, rows = block.walk(walk)
        if walk.end != "track":
            matrix = strongest(matrix, 30) @ block.evidence.once(best_members, walk.end, 15)
        return best_of(Reached(matrix, rows), n)

    return source


def most_popular(evidence: Evidence, n: int) -> Numbers:
    scores = np.where(evidence.training.played, evidence.once(appeal), -np.inf)
    return top_of_rows(scores[None], n).tracks


def popular(block: Block, n: int) -> Numbers:
    return block.evidence.once(most_popular, n).repeat(len(block.seeds), axis=0)


class Source(NamedTuple):
    offer: Callable[[Block, int], Numbers]
    most: int
    pace: float
    """Sources take turns, each giving tracks at this pace, until the seed has enough."""


SOURCES = (
    Source(same("artist"), 80, 1),
    Source(same("album"), 30, 1),
    Source(heard_near(Walk("track", "track", 20)), 80, 0.6),
    Source(heard_near(Walk("artist", "track", 20)), 80, 0.6),
    Source(heard_near(Walk("track", "artist", 20)), 80, 0.6),
    Source(heard_near(Walk("artist", "artist", 20)), 100, 1),
    Source(popular, CANDIDATES + 1, 0.15),
)


def candidates_of(block: Block, nearest: tuple[Numbers, ...]) -> Pairs:
    offers = [*nearest, *(source.offer(block, source.most) for source in SOURCES)]
    paces = [1.5, 0.3, *(source.pace for source in SOURCES)]
    turns = [np.arange(1, o.shape[1] + 1) / pace for o, pace in zip(offers, paces, strict=True)]
    offered = np.hstack(offers).take(np.argsort(np.concatenate(turns), kind="stable"), axis=1)
    chosen = np.full((len(block.seeds), CANDIDATES), NO_TRACK, np.int32)
    loops.first_distinct(block.seeds, offered, block.scratch, chosen)
    return Pairs(block, chosen)
