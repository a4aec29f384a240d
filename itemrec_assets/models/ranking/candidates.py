"""The first stage: a few hundred played tracks a seed, from several cheap sources."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.index import Index
from itemrec_assets.models.lists import NO_TRACK, top_of_sparse_rows
from itemrec_assets.models.ranking import loops
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Numbers
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.paths import BRANCHES
from itemrec_assets.models.ranking.signals import FANS_ARTISTS, FANS_TRACKS, TRACKS
from itemrec_assets.models.ranking.traits import appeal
from itemrec_assets.models.ranking.walks import Block, Walk, strongest

type Offer = Callable[[Block, int], Numbers]

CANDIDATES = 200
PLAYED_POOL, WARM_POOL = 60_000, 20_000
PLENTY_WARM = 250_000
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
        return strongest(members[groups], n).tracks[rows]

    return offer


def heard_near(walk: Walk) -> Offer:
    def offer(block: Block, n: int) -> Numbers:
        if walk.end == "track":
            best, rows = block.strongest(walk, n)
            return best.tracks[rows]
        groups, rows = block.strongest(walk, BRANCHES)
        members = block.evidence.once(_best_members, walk.end, TRACKS_AN_ARTIST)
        return strongest(groups.matrix(members.shape[0]) @ members, n).tracks[rows]

    return offer


def nearest(only_warm: bool) -> Offer:
    """By the embedding, among the most popular tracks: so the cost a seed has a bound.

    Warm ones are also searched apart, since the cold are so many as to crowd them out. Where there
    are plenty, the most popular tracks are all warm, and one search does for both.
    """

    def offer(block: Block, n: int) -> Numbers:
        evidence = block.evidence
        skipped = not only_warm and evidence.once(_plenty_warm)
        if skipped or not (index := evidence.once(_pool, only_warm)):
            return np.full((len(block.seeds), n), NO_TRACK, np.int32)
        return evidence.embedding.listed_by(index, block.seeds, n, 1).tracks

    return offer


def popular(block: Block, n: int) -> Numbers:
    tracks = block.evidence.once(_by_appeal)[:n]
    offered = np.full((len(block.seeds), n), NO_TRACK, np.int32)
    offered[:, : len(tracks)] = tracks
    return offered


SOURCES: tuple[tuple[Offer, Quota], ...] = (
    (nearest(only_warm=False), Quota(60, 0.6)),
    (nearest(only_warm=True), Quota(60, 0.6)),
    (by_same("artist"), Quota(100, 2)),
    (by_same("album"), Quota(30, 1)),
    (heard_near(TRACKS), Quota(80, 1)),
    (heard_near(FANS_TRACKS), Quota(50, 0.3)),
    (heard_near(FANS_ARTISTS), Quota(100, 0.8)),
    (popular, Quota(CANDIDATES + 1, 0.2)),
)


def candidates_of(block: Block) -> Pairs:
    offers = [offer(block, quota.most) for offer, quota in SOURCES]
    turns = np.concatenate([np.arange(1, most + 1) / pace for _, (most, pace) in SOURCES])
    offered = np.hstack(offers).take(np.argsort(turns, kind="stable"), axis=1)
    chosen = np.full((len(block.seeds), CANDIDATES), NO_TRACK, np.int32)
    loops.first_distinct(block.seeds, offered, block.evidence.scratch, chosen)
    return Pairs(block, chosen)


def _best_members(evidence: Evidence, level: Level, n: int) -> sparse.csr_array:
    """Each group's n most popular tracks, weighted by about their share of it."""
    groups, weights = evidence.groups(level), evidence.once(appeal)
    totals = np.bincount(groups.of_track, weights).astype(np.float32)[groups.of_track]
    shares = (weights / np.maximum(totals, 1) ** 0.8).astype(np.float32)
    best = top_of_sparse_rows(members := groups.members(shares), n)
    return best.matrix(members.shape[1])


def _by_appeal(evidence: Evidence) -> Numbers:
    """The played tracks, most popular first."""
    order = np.argsort(-evidence.once(appeal), kind="stable").astype(np.int32)
    return order[evidence.training.played[order]]


def _plenty_warm(evidence: Evidence) -> bool:
    return bool(evidence.training.warm.sum() > PLENTY_WARM)


def _pool(evidence: Evidence, only_warm: bool) -> Index | None:
    """An exact one, as it is made for no seeds."""
    tracks, embedding = evidence.once(_by_appeal), evidence.embedding
    pool = tracks[evidence.training.warm[tracks]][:WARM_POOL] if only_warm else tracks[:PLAYED_POOL]
    pool = np.sort(pool[embedding.known[pool]])
    return Index.of(embedding.directions, pool[:0], pool, 0, 1) if len(pool) else None
