"""`served`: the lists that users get."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.models.ranking.block import Pairs
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.ranking.releases import add_releases
from itemrec_assets.models.ranking.shards import map_pairs
from itemrec_assets.models.similarity import Embedding, Scorer, Similarity, Tracks

DEPTH = 100
FEW_PEOPLE = 20  # added to their number: what a handful of people all know is no hit
FEWEST_WARM = 20  # in a list, so that it can serve those who want only well-known tracks

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Served(Similarity):
    """Each track's ranked list of played tracks, and beyond it the embedding's order."""

    lists: Lists
    embedding: Embedding
    known: Mask

    @classmethod
    def of(
        cls, training: Training, embedding: Embedding, ranker: Ranker, seeds: Tracks | None = None
    ) -> "Served":
        """Ranks the whole catalogue, or only `seeds`, which leaves the rest to the embedding."""
        seeds = np.arange(len(training)) if seeds is None else seeds
        lists = Lists.empty(len(training), DEPTH)
        lists.tracks[seeds], lists.scores[seeds] = ranked_lists(training, embedding, ranker, seeds)
        return cls(lists, embedding, np.ones(len(training), bool))

    def neighbours(self, seeds: Tracks, among: Mask, n: int, threads: int = 1) -> Lists:
        tracks = self.lists.tracks[seeds]
        allowed = (tracks != NO_TRACK) & among[tracks]
        lists = _first(Lists(tracks, self.lists.scores[seeds]), allowed, n)
        return _filled(lists, seeds, among, self.embedding, threads)

    def scorer(self, candidates: Tracks) -> Scorer:
        cosines = self.embedding.scorer(candidates)
        column_of = np.full(len(self.known) + 1, -1)  # the last is NO_TRACK's
        column_of[candidates] = np.arange(len(candidates))

        def score(seeds: Tracks) -> np.ndarray:
            scores, columns = cosines(seeds), column_of[self.lists.tracks[seeds]]
            rows, places = np.nonzero(columns >= 0)
            scores[rows, columns[rows, places]] = 1 + DEPTH - places
            return scores

        return score

    def save(self, folder: Path) -> None:
        np.savez(folder / "lists.npz", tracks=self.lists.tracks, scores=self.lists.scores)
        self.embedding.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "Served":
        with np.load(folder / "lists.npz") as stored:
            lists = Lists(stored["tracks"], stored["scores"])
        return cls(lists, Embedding.load(folder), np.ones(len(lists.tracks), bool))


def published_lists(
    training: Training, embedding: Embedding, ranker: Ranker, seeds: Tracks | None = None
) -> Lists:
    """The top 100 of every track, or of `seeds`, with never-played tracks in them too."""
    seeds = np.arange(len(training)) if seeds is None else seeds
    lists = ranked_lists(training, embedding, ranker, seeds)
    add_releases(lists, seeds, training)
    return _filled(lists, seeds, np.ones(len(training), bool), embedding, training.compute.threads)


def ranked_lists(training: Training, embedding: Embedding, ranker: Ranker, seeds: Tracks) -> Lists:
    """Both stages. A seed's list does not depend on which other seeds are asked for."""
    logger.info("Ranking the candidates of %d tracks", len(seeds))
    lists = Lists.empty(len(seeds), DEPTH)
    for places, part in map_pairs(partial(_rank, ranker), Evidence(training, embedding), seeds):
        lists.tracks[places], lists.scores[places] = part
    return lists


def _novelty(evidence: Evidence) -> Floats:
    """Marks down what most people know already, or the same hits would lead every seed's list."""
    people = len(np.unique(evidence.listens.users)) + FEW_PEOPLE
    return np.square(1 - np.minimum(evidence.audience("track") / people, 0.9), dtype=np.float32)


def _rank(ranker: Ranker, pairs: Pairs) -> Lists:
    """The best 100, except that the best 20 warm tracks keep a place."""
    scores = ranker.score(pairs) * pairs.of_candidate(pairs.evidence.once(_novelty))
    order = np.argsort(-scores, axis=1)
    ranked = Lists(
        np.take_along_axis(pairs.candidates, order, 1), np.take_along_axis(scores, order, 1)
    )
    used = ranked.tracks != NO_TRACK
    warm = used & pairs.evidence.training.warm[ranked.tracks]
    reserved = warm & (warm.cumsum(axis=1) <= FEWEST_WARM)
    others = used & ~reserved
    room = DEPTH - reserved.sum(axis=1, keepdims=True)
    return _first(ranked, reserved | (others & (others.cumsum(axis=1) <= room)), DEPTH)


def _first(lists: Lists, kept: Mask, n: int) -> Lists:
    """The first n entries of each list that `kept` marks."""
    kept = kept & (kept.cumsum(axis=1, dtype=np.int32) <= n)
    first = Lists.empty(len(kept), n)
    places = np.arange(n) < kept.sum(axis=1, keepdims=True)
    first.tracks[places], first.scores[places] = lists.tracks[kept], lists.scores[kept]
    return first


def _filled(lists: Lists, seeds: Tracks, among: Mask, embedding: Embedding, threads: int) -> Lists:
    """Tops up short lists by cosine, at a score of 0."""
    n = lists.tracks.shape[1]
    short = np.flatnonzero(lists.tracks[:, -1] == NO_TRACK)
    if not len(short):
        return lists
    nearest = embedding.neighbours(seeds[short], among, n, threads).tracks
    tracks = np.hstack([lists.tracks[short], nearest])
    scores = np.hstack([lists.scores[short], np.zeros(nearest.shape, np.float32)])
    order = np.argsort(tracks, axis=1, kind="stable")
    novel = np.empty(tracks.shape, bool)
    np.put_along_axis(
        novel, order, np.diff(np.take_along_axis(tracks, order, 1), prepend=-1) > 0, 1
    )
    lists.tracks[short], lists.scores[short] = _first(Lists(tracks, scores), novel, n)
    return lists
