"""Runs both stages over many seeds, a block at a time, so that memory stays bounded."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.models.ranking.block import Block, Pairs
from itemrec_assets.models.ranking.candidates import candidates_of, nearest_tracks
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.loops import Numbers
from itemrec_assets.models.similarity import Tracks
from itemrec_assets.project.progress import progress

Result = TypeVar("Result")
Places = NDArray[np.intp]

SEEDS_A_SHARD = 1 << 18  # which share one search for nearest neighbours
SEEDS_A_BLOCK = 512


def map_pairs(
    work: Callable[[Pairs], Result], evidence: Evidence, seeds: Tracks
) -> Iterator[tuple[Places, Result]]:
    """For each block, its places in `seeds`, and what `work` makes of its candidates."""
    keys = [evidence.groups(level).of_track[seeds] for level in ("album", "artist")]
    order = np.lexsort(keys)
    for shard in spans(len(seeds), SEEDS_A_SHARD):
        results = map_shard(work, evidence, seeds[order[shard]].astype(np.int32))
        blocks = spans(shard.stop - shard.start, SEEDS_A_BLOCK)
        yield from zip((order[shard][block] for block in blocks), results, strict=True)


def map_shard(work: Callable[[Pairs], Result], evidence: Evidence, seeds: Numbers) -> list[Result]:
    threads = evidence.training.compute.threads
    nearest = nearest_tracks(evidence, seeds, threads)

    def one_block(block: slice) -> Result:
        progress(f"Ranking: {block.start:,} of {len(seeds):,} tracks")
        return work(candidates_of(Block(evidence, seeds[block]), [n[block] for n in nearest]))

    with threadpool_limits(1, "blas"):
        return map_threads(one_block, spans(len(seeds), SEEDS_A_BLOCK), threads)
