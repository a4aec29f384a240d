"""Every track's neighbours, in shards of seeds that a cluster can share out."""

from functools import partial
from pathlib import Path

import numpy as np

from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.index import Index
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.packing import packed_bytes
from itemrec_assets.models.similarity import Embedding, Similarity, Tracks, batches
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.progress import progress

WORKING_COPIES = 4  # of one batch's lists


def all_neighbours(similarity: Similarity, among: Mask, n: int, compute: Compute) -> Lists:
    """What `neighbours` gives for all tracks. Only a search of vectors is worth sending out."""
    job, tracks = f"Listing {n:,} neighbours of {len(among):,} tracks", np.arange(len(among))
    seeds, candidates = tracks[similarity.known], tracks[among & similarity.known]
    at_once = batches(len(tracks), n)[0].stop
    size = 8 * n * (len(tracks) + WORKING_COPIES * at_once)
    if not isinstance(similarity, Embedding) or not len(candidates):
        compute.require(job, size)
        return similarity.neighbours(tracks, among, n, compute.threads)

    shards = [seeds[span] for span in batches(len(seeds), n)]
    size += similarity.vectors.nbytes + packed_bytes(len(candidates), similarity.vectors.shape[1])
    compute.require(job, size)
    with compute.scratch_folder() as folder:
        similarity.save(folder)
        Index.of(similarity.directions, seeds, candidates, n + 1, compute.threads).save(folder)
        lists = Lists.empty(len(tracks), n)
        for some, part in zip(shards, compute.map(partial(_shard, folder, n), shards), strict=True):
            lists.tracks[some], lists.scores[some] = part
            progress(f"Neighbours of {some[-1] + 1:,} of {len(tracks):,} tracks")
    return lists


def _shard(folder: Path, n: int, seeds: Tracks, compute: Compute) -> Lists:
    return Embedding.load(folder).listed_by(Index.load(folder), seeds, n, compute.threads)
