"""The first stage: a few hundred played tracks a seed, from several cheap sources."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.lists import NO_TRACK, top_of_rows, top_of_sparse_rows
from itemrec_assets.models.ranking import loops
from itemrec_assets.models.ranking.block import Block, Pairs, Reached, Walk
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Numbers
from itemrec_assets.models.ranking.paths import BRANCHES, strongest
from itemrec_assets.models.ranking.signals import (
    FANS_ARTISTS,
    FANS_TRACKS,
    LISTENERS_ARTISTS,
    TRACKS,
)
from itemrec_assets.models.ranking.traits import appeal

Offer = Callable[[Block, int], Numbers]

CANDIDATES = 256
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
    return block.evidence.once(_most_popular, n).repeat(len(block.seeds), axis=0)


NEAREST = {"warm": Quota(150, 1.5), "cold": Quota(30, 0.3)}
SOURCES: dict[str, tuple[Offer, Quota]] = {
    "same_artist": (by_same("artist"), Quota(80, 1)),
    "same_album": (by_same("album"), Quota(30, 1)),
    "near_seed": (heard_near(TRACKS), Quota(80, 0.6)),
    "artists_near_seed": (heard_near(LISTENERS_ARTISTS), Quota(80, 0.6)),
    "fans_tracks": (heard_near(FANS_TRACKS), Quota(80, 0.6)),
    "fans_artists": (heard_near(FANS_ARTISTS), Quota(100, 1)),
    "popular": (popular, Quota(CANDIDATES + 1, 0.15)),
}


def nearest_tracks(evidence: Evidence, seeds: Numbers, threads: int) -> list[Numbers]:
    """By the embedding. Cold tracks are searched apart: they are so many as to crowd out the rest."""
    warm, played = evidence.training.warm, evidence.training.played
    among = {"warm": warm, "cold": played & ~warm}
    return [
        evidence.embedding.neighbours(seeds, among[name], quota.most, threads).tracks
        for name, quota in NEAREST.items()
    ]


def candidates_of(block: Block, nearest: list[Numbers]) -> Pairs:
    offers = [*nearest, *(offer(block, quota.most) for offer, quota in SOURCES.values())]
    quotas = [*NEAREST.values(), *(quota for _, quota in SOURCES.values())]
    turns = np.concatenate([np.arange(1, most + 1) / pace for most, pace in quotas])
    offered = np.hstack(offers).take(np.argsort(turns, kind="stable"), axis=1)
    chosen = np.full((len(block.seeds), CANDIDATES), NO_TRACK, np.int32)
    loops.first_distinct(block.seeds, offered, block.scratch, chosen)
    return Pairs.of(block, chosen)


def _best(reached: Reached, n: int) -> Numbers:
    return top_of_sparse_rows(reached.matrix, n).tracks[reached.rows]


def _best_members(evidence: Evidence, level: Level, n: int) -> sparse.csr_array:
    """Each group's n most popular tracks, with nearly their shares of it: a large one counts more."""
    groups, weights = evidence.groups(level), evidence.once(appeal)
    totals = np.bincount(groups.of_track, weights).astype(np.float32)[groups.of_track]
    return strongest(groups.members(weights / np.maximum(totals, 1) ** 0.8), n)


def _most_popular(evidence: Evidence, n: int) -> Numbers:
    scores = np.where(evidence.training.played, evidence.once(appeal), -np.inf)
    return top_of_rows(scores[None], n).tracks
