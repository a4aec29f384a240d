"""`served`: the lists that users get."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.models.ranking.ordering import DEPTH, first_kept
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.ranking.releases import add_releases
from itemrec_assets.models.ranking.shards import ranked_lists
from itemrec_assets.models.similarity import Embedding, Scorer, Similarity, Tracks, batches

LIST_FILES = ("list_tracks.npy", "list_scores.npy")


@dataclass(eq=False)
class Served(Similarity):
    """Each track's ranked list of played tracks, and beyond it the embedding's order."""

    lists: Lists
    embedding: Embedding
    known: Mask

    def ranked(self, seeds: Tracks) -> Lists:
        """A copy of these seeds' lists."""
        return Lists(self.lists.tracks[seeds], self.lists.scores[seeds])

    def neighbours(self, seeds: Tracks, among: Mask, n: int, threads: int = 1) -> Lists:
        ranked, lists = self.ranked(seeds), Lists.empty(len(seeds), n)
        for span in batches(len(seeds), n):
            tracks, scores = ranked.tracks[span], ranked.scores[span]
            allowed = (tracks != NO_TRACK) & among[tracks]
            lists.tracks[span], lists.scores[span] = first_kept(Lists(tracks, scores), allowed, n)
        return _filled(lists, seeds, among, self.embedding, threads)

    def scorer(self, candidates: Tracks) -> Scorer:
        cosines = self.embedding.scorer(candidates)
        column_of = np.full(len(self.known) + 1, -1)  # the last is NO_TRACK's
        column_of[candidates] = np.arange(len(candidates))

        def score(seeds: Tracks) -> np.ndarray:
            scores, columns = cosines(seeds), column_of[self.ranked(seeds).tracks]
            rows, places = np.nonzero(columns >= 0)
            scores[rows, columns[rows, places]] = 1 + DEPTH - places
            return scores

        return score

    def save(self, folder: Path) -> None:
        self.embedding.save(folder)
        for name, array in zip(LIST_FILES, self.lists, strict=True):
            np.save(folder / name, array)

    @classmethod
    def load(cls, folder: Path) -> Served:
        """Mapped. A change stays out of the files."""
        lists = Lists(*(np.asarray(np.load(folder / name, mmap_mode="c")) for name in LIST_FILES))
        return cls(lists, Embedding.load(folder), np.ones(len(lists.tracks), bool))


def published_lists(
    training: Training, embedding: Embedding, ranker: Ranker, seeds: Tracks | None = None
) -> Lists:
    """The top 100 of every track, or of `seeds`, with never-played tracks in them too."""
    seeds = np.arange(len(training)) if seeds is None else seeds
    lists = ranked_lists(training, embedding, ranker, seeds)
    add_releases(lists, seeds, training)
    return _filled(lists, seeds, np.ones(len(training), bool), embedding, training.compute.threads)


def _filled(lists: Lists, seeds: Tracks, among: Mask, embedding: Embedding, threads: int) -> Lists:
    """Tops up short lists by cosine, at a score of 0."""
    n = lists.tracks.shape[1]
    short = np.flatnonzero(lists.tracks[:, -1] == NO_TRACK)
    if not len(short):
        return lists
    nearest = embedding.neighbours(seeds[short], among, n, threads).tracks
    for span in batches(len(short), 4 * n):
        rows = short[span]
        tracks = np.hstack([lists.tracks[rows], nearest[span]])
        scores = np.hstack([lists.scores[rows], np.zeros((len(rows), n), np.float32)])
        order, novel = np.argsort(tracks, axis=1, kind="stable"), np.empty(tracks.shape, bool)
        differs = np.diff(np.take_along_axis(tracks, order, 1), prepend=-1) > 0
        np.put_along_axis(novel, order, differs, 1)
        lists.tracks[rows], lists.scores[rows] = first_kept(Lists(tracks, scores), novel, n)
    return lists
