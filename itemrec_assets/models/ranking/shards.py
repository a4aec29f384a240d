"""The lists of many seeds, in shards that a cluster can share out."""

import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.ranking.blocks import Places
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.models.ranking.ordering import DEPTH, gathered, rank
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.similarity import Embedding, Tracks
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import replacing_file

logger = logging.getLogger(__name__)


class Stages(NamedTuple):
    """All that lists are made from, beside the training set."""

    embedding: Embedding
    ranker: Ranker

    def save(self, folder: Path) -> None:
        self.embedding.save(folder)
        self.ranker.save(folder)
        if isinstance(self.embedding, AudioEmbedding):
            np.save(folder / "audio.npy", self.embedding.hear(np.arange(len(self.embedding.known))))
            np.save(folder / "placed.npy", self.embedding.placed)

    @classmethod
    def load(cls, folder: Path) -> Stages:
        embedding = Embedding.load(folder)
        if (folder / "audio.npy").exists():
            hear, placed = partial(_rows_of, folder / "audio.npy"), np.load(folder / "placed.npy")
            embedding = AudioEmbedding(embedding.vectors, embedding.known, hear, placed)
        return cls(embedding, Ranker.load(folder))


def ranked_lists(training: Training, embedding: Embedding, ranker: Ranker, seeds: Tracks) -> Lists:
    """There is one shard a machine, since each works out the evidence for itself.

    Lists wait on disk until that has been let go, so the two are never in memory together.
    """
    compute, stages = training.compute, Stages(embedding, ranker)
    size = 8 * DEPTH * len(seeds) + embedding.vectors.nbytes
    compute.require(f"Holding the lists of {len(seeds):,} tracks", size)
    logger.info("Ranking the candidates of %s tracks", f"{len(seeds):,}")
    by_artist = np.argsort(training.main_creator[seeds], kind="stable")
    shares = np.array_split(by_artist, compute.shard_count(0))
    shards = [(places, seeds[places]) for places in shares if len(places)]
    with compute.scratch_folder() as folder:
        if compute.scheduler:
            stages.save(folder)
        work = partial(_rank_shard, training, None if compute.scheduler else stages, folder)
        files = [file for written in compute.map(work, shards) for file in written]
        return gathered(map(_read_batch, files), len(seeds))


def _rank_shard(
    training: Training,
    at_hand: Stages | None,
    folder: Path,
    shard: tuple[Places, Tracks],
    compute: Compute,
) -> list[Path]:
    (embedding, ranker), (places, seeds), files = at_hand or Stages.load(folder), shard, []
    for some, lists in rank(Evidence(training.on(compute), embedding), ranker, seeds):
        # A second try at this shard, with other threads, cuts other batches.
        files.append(folder / f"lists-{places[some[0]]}-{len(some)}.npz")
        with replacing_file(files[-1]) as draft:
            np.savez(draft, places[some], *lists)
    return files


def _read_batch(file: Path) -> tuple[Places, Lists]:
    with np.load(file) as stored:
        places, tracks, scores = stored.values()
    return places, Lists(tracks, scores)


def _rows_of(file: Path, tracks: Tracks) -> Floats:
    return np.load(file, mmap_mode="r")[tracks]
