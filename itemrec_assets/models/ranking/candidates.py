"""The first stage: a few hundred played tracks a seed, from several cheap sources."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.lists import NO_TRACK, top_of_sparse_rows
from itemrec_assets.models.ranking import loops
from itemrec_assets.models.ranking.block import Block, Pairs, Reached, Walk
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Numbers
from itemrec_assets.models.ranking.paths import BRANCHES, strongest
from itemrec_assets.models.ranking.signals import FANS_ARTISTS, FANS_TRACKS, TRACKS
from itemrec_assets.models.ranking.traits import appeal

Offer = Callable[[Block, int], Numbers]

CANDIDATES = 200
PLAYED_POOL, WARM_POOL = 60_000, 20_000
TRACKS_AN_ARTIST = 15  # of an artist heard near the seed


class Quota(NamedTuple):
    """Sources take turns, each giving tracks at its own pace, until the seed has enough."""

    most: int
    pace: float


def by_same(level: Level) -> Offer:
    def offer(block: Block, n: int) -> Numbers:
        groups = block.evidence.groups(level).of_track[block.seeds]
        groups, rows = np.unique(groups, return_inverse=True)
        members = block.evidence.once(_best_members, level, n)
        return _best(Reached(members[groups], rows.astype(np.int32)), n)

    return offer


def heard_near(walk: Walk) -> Offer:
    def offer(block: Block, n: int) -> Numbers:
        matrix, rows = block.walk(walk)
        if walk.end != "track":
            members = block.evidence.once(_best_members, walk.end, TRACKS_AN_ARTIST)
            matrix = strongest(matrix, BRANCHES) @ members
        return _best(Reached(matrix, rows), n)

    return offer


def popular(block: Block, n: int) -> Numbers:
    tracks = block.evidence.once(_by_appeal)[:n]
    offered = np.full((len(block.seeds), n), NO_TRACK, np.int32)
    offered[:, : len(tracks)] = tracks
    return offered


SOURCES: tuple[tuple[Offer, Quota], ...] = (
    (by_same("artist"), Quota(100, 2)),
    (by_same("album"), Quota(30, 1)),
    (heard_near(TRACKS), Quota(80, 1)),
    (heard_near(FANS_TRACKS), Quota(50, 0.3)),
    (heard_near(FANS_ARTISTS), Quota(100, 0.8)),
    (popular, Quota(CANDIDATES + 1, 0.2)),
)
NEAREST_PLAYED, NEAREST_WARM = Quota(60, 0.6), Quota(60, 0.6)


def nearest_tracks(evidence: Evidence, seeds: Numbers, threads: int) -> list[Numbers]:
    """By the embedding, among the most popular tracks: so the cost a seed has a bound.

    Warm ones are also searched apart, since the cold are so many as to crowd them out.
    """
    searches = (
        (evidence.once(_pool, False, PLAYED_POOL), NEAREST_PLAYED),
        (evidence.once(_pool, True, WARM_POOL), NEAREST_WARM),
    )
    return [
        evidence.embedding.neighbours(seeds, pool, quota.most, threads).tracks
        for pool, quota in searches
    ]


def candidates_of(block: Block, nearest: list[Numbers]) -> Pairs:
    offers = [*nearest, *(offer(block, quota.most) for offer, quota in SOURCES)]
    quotas = [NEAREST_PLAYED, NEAREST_WARM, *(quota for _, quota in SOURCES)]
    turns = np.concatenate([np.arange(1, most + 1) / pace for most, pace in quotas])
    offered = np.hstack(offers).take(np.argsort(turns, kind="stable"), axis=1)
    chosen = np.full((len(block.seeds), CANDIDATES), NO_TRACK, np.int32)
    loops.first_distinct(block.seeds, offered, block.scratch, chosen)
    return Pairs.of(block, chosen)


def _best(reached: Reached, n: int) -> Numbers:
    return top_of_sparse_rows(reached.matrix, n).tracks[reached.rows]


def _best_members(evidence: Evidence, level: Level, n: int) -> sparse.csr_array:
    """Each group's n most popular tracks, weighted by about their share of it."""
    groups, weights = evidence.groups(level), evidence.once(appeal)
    totals = np.bincount(groups.of_track, weights).astype(np.float32)[groups.of_track]
    shares = (weights / np.maximum(totals, 1) ** 0.8).astype(np.float32)
    return strongest(groups.members(shares), n)


def _by_appeal(evidence: Evidence) -> Numbers:
    """The played tracks, most popular first."""
    order = np.argsort(-evidence.once(appeal), kind="stable").astype(np.int32)
    return order[evidence.training.played[order]]


def _pool(evidence: Evidence, only_warm: bool, size: int) -> Mask:
    tracks, warm = evidence.once(_by_appeal), evidence.training.warm
    pool = np.zeros(len(warm), bool)
    pool[(tracks[warm[tracks]] if only_warm else tracks)[:size]] = True
    return pool
