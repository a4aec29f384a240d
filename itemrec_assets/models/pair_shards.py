"""The table of pairs as the trainer reads it: in shuffled shards on disk, where it is large.

Runs are dealt to the shards in turn, like cards, so each shard is an even sample of the whole. An
epoch takes the shards in a new order and shuffles each, while the one before it is trained on.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from pathlib import Path

import numpy as np
from scipy import sparse

from itemrec_assets.interactions.pair_table import PairTable
from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.kernels.runs import (
    RUN,
    Chunk,
    Pairs,
    PairSource,
    count_contexts,
    gather,
    runs_of,
    shuffled,
)

MOST_IN_MEMORY = 1 << 24
PAIRS_A_SHARD = 1 << 22  # neither is set by the memory budget, which must never change a model
BYTES_A_PAIR = 16
KINDS = {"runs": RUN, "contexts": np.dtype(np.int32), "counts": np.dtype(np.float32)}


def pair_source(table: PairTable, tracks: Mask, longest_run: int, scratch: Path) -> PairSource:
    """With the tracks, which must cover the table, numbered from 0."""
    blocks = _row_blocks(table, tracks)
    if len(table) > MOST_IN_MEMORY:
        shards = ceil(len(table) / PAIRS_A_SHARD)
        return PairShards(blocks, int(tracks.sum()), longest_run, shards, scratch)
    return Pairs(sparse.vstack(list(blocks), format="csr"), longest_run)


def held_bytes(pairs: int) -> int:
    """What a source of up to so many holds at once."""
    return BYTES_A_PAIR * min(pairs, MOST_IN_MEMORY)


def _row_blocks(table: PairTable, tracks: Mask) -> Iterator[sparse.csr_array]:
    """The square matrix, from top to bottom."""
    numbers, size, done = tracks.cumsum(dtype=np.int32) - 1, int(tracks.sum()), 0
    for batch in table.batches():
        rows, contexts = (numbers[batch[name].to_numpy()] for name in ("track", "context"))
        offsets = rows.searchsorted(np.arange(done, rows[-1] + 2, dtype=np.int32)).astype(np.int32)
        counts = batch["count"].to_numpy(writable=True)
        yield sparse.csr_array((counts, contexts, offsets), (len(offsets) - 1, size))
        done = rows[-1] + 1
    yield sparse.csr_array((size - done, size), dtype=np.float32)


class PairShards:
    """A shard is three files, one for each array of a chunk."""

    def __init__(
        self,
        row_blocks: Iterable[sparse.csr_array],
        tracks: int,
        longest_run: int,
        shards: int,
        folder: Path,
    ) -> None:
        self.longest_run, self.shards, self.folder = longest_run, shards, folder
        self.of_track, self.occurrences = np.zeros(tracks, np.int64), np.zeros(tracks)
        first, dealt = 0, 0
        for block in row_blocks:
            offsets = block.indptr.astype(np.int64)
            whole = Chunk(runs_of(offsets, longest_run), block.indices, block.data)
            whole.runs["track"] += first
            self.of_track[first : first + block.shape[0]] = np.diff(offsets)
            count_contexts(whole.contexts, whole.counts, self.occurrences)
            for shard in range(shards):
                self._append(shard, whole, whole.runs[(shard - dealt) % shards :: shards].copy())
            first, dealt = first + block.shape[0], dealt + len(whole.runs)

    def epoch(self, state: np.ndarray) -> Iterator[list[Chunk]]:
        first, *rest = np.random.default_rng(state).permutation(self.shards)
        with ThreadPoolExecutor(1) as reader:
            chunks = self._read(first, state)
            for shard in rest:
                coming = reader.submit(self._read, shard, state)
                yield chunks
                chunks = coming.result()
        yield chunks

    def _append(self, shard: int, whole: Chunk, runs: np.ndarray) -> None:
        size = runs["length"].sum(dtype=np.int64)
        packed = Chunk(runs, np.empty(size, np.int32), np.empty(size, np.float32))
        gather(runs, whole.contexts, packed.contexts)
        gather(runs, whole.counts, packed.counts)
        for name, array in zip(KINDS, packed, strict=True):
            with (self.folder / f"{shard}.{name}").open("ab") as file:
                file.write(array.data)

    def _read(self, shard: int, state: np.ndarray) -> list[Chunk]:
        whole = Chunk(*(np.fromfile(self.folder / f"{shard}.{n}", k) for n, k in KINDS.items()))
        lengths = whole.runs["length"]
        whole.runs["start"] = lengths.cumsum(dtype=np.int64) - lengths
        return shuffled(whole, state)
