"""`served` on a split whose catalogue is huge, where few of its lists will ever be read."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.ordering import DEPTH, gathered, rank
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.ranking.served import Served
from itemrec_assets.models.ranking.shards import Stages, ranked_lists
from itemrec_assets.models.similarity import Embedding, Tracks

MOST_RANKED_AHEAD = 250_000  # tracks in a catalogue
MOST_RANKED_HERE = 50_000  # seeds; more go in shards, and are not kept
RANKED = "ranked.npz"


@dataclass(eq=False)
class OnDemand(Served):
    """The very same lists, each made when it is first asked for. `lists` are those of `seeds`."""

    seeds: Tracks
    ranker: Ranker
    evidence: Evidence
    _lock: Any = field(default_factory=Lock)

    @classmethod
    def of(cls, training: Training, embedding: Embedding, ranker: Ranker) -> OnDemand:
        every, evidence = np.ones(len(training), bool), Evidence(training, embedding)
        return cls(Lists.empty(0, DEPTH), embedding, every, np.arange(0), ranker, evidence)

    def ranked(self, seeds: Tracks) -> Lists:
        with self._lock:
            missing = np.setdiff1d(seeds, self.seeds)
            if len(missing) > MOST_RANKED_HERE:
                self.evidence = Evidence(self.evidence.training, self.embedding)  # frees its tables
                return ranked_lists(self.evidence.training, self.embedding, self.ranker, seeds)
            if len(missing):
                made = gathered(rank(self.evidence, self.ranker, missing), len(missing))
                self.lists = Lists.stack([self.lists, made])
                self.seeds = np.append(self.seeds, missing)
            order = self.seeds.argsort()
            rows = order[self.seeds.searchsorted(seeds, sorter=order)]
            return Lists(self.lists.tracks[rows], self.lists.scores[rows])

    def save(self, folder: Path) -> None:
        """With the lists that have been made so far."""
        np.savez(folder / RANKED, self.seeds, *self.lists)
        Stages(self.embedding, self.ranker).save(folder)


def served_of(training: Training, embedding: Embedding, ranker: Ranker) -> Served:
    if len(training) > MOST_RANKED_AHEAD:
        return OnDemand.of(training, embedding, ranker)
    lists = ranked_lists(training, embedding, ranker, np.arange(len(training)))
    return Served(lists, embedding, np.ones(len(training), bool))


def stored_served(folder: Path, training: Training) -> Served:
    if not (folder / RANKED).exists():
        return Served.load(folder)
    served = OnDemand.of(training, *Stages.load(folder))
    with np.load(folder / RANKED) as stored:
        served.seeds, tracks, scores = stored.values()
    served.lists = Lists(tracks, scores)
    return served
