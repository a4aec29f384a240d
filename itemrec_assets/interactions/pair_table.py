"""The paper's matrix O on disk, for logs of any size: counted by shards, and reduced by track.

Each shard of the positives spills its occurrences, sorted. A sample of them cuts the matrix into
parts of even size, and each part counts its slice of every spill. Shards are cut by rows and parts
by pairs, so neither a long history nor a popular track makes one larger than the others.
"""

import uuid
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from pyarrow import parquet

from itemrec_assets.interactions.window import (
    BYTES_AN_OCCURRENCE,
    Keys,
    count_keys,
    even_cuts,
    occurrences,
    reach,
)
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.progress import progress
from itemrec_assets.project.rows import count_rows
from itemrec_assets.project.settings import WindowSettings
from itemrec_assets.project.tables import Column

COOCCURRENCES = (
    Column("track", "INTEGER", "A row of tracks.parquet"),
    Column("context", "INTEGER", "Another; each pair is listed in both directions"),
    Column("count", "FLOAT", "Times heard within one window, weighted by distance"),
)

MOST_OCCURRENCES = 1 << 24  # in a shard or a part; a larger one is no faster
SAMPLES_A_PART = 1000
PAIRS_A_BATCH = 1 << 21


@dataclass(frozen=True)
class PairTable:
    """Sorted by track and context. The budget decides only where one file ends."""

    folder: Path

    @classmethod
    def write(
        cls, positives: pl.LazyFrame, window: WindowSettings, folder: Path, compute: Compute
    ) -> PairTable:
        """From a scan of listener, track and timestamp, in listening order."""
        rows = positives.select(pl.len()).collect().item()
        shards = _piece_count(rows * 2 * reach(window), compute)
        if shards == 1:
            _write_part(_shard_keys(positives, window, range(rows)), window, folder, 0, compute)
            return cls(folder)
        spans = [range(rows * n // shards, rows * (n + 1) // shards) for n in range(shards)]
        with compute.scratch_folder() as scratch:
            spills = []
            for spill in compute.map(partial(_spill, positives, window, scratch), spans):
                spills.append(spill)
                progress(f"Slid the window over shard {len(spills)} of {shards}")
            bounds = _bounds(spills, compute)
            reduce = partial(_reduce, [spill.file for spill in spills], window, folder)
            for done, _ in enumerate(compute.map(reduce, enumerate(bounds)), 1):
                progress(f"Counted part {done} of {len(bounds)}")
        return cls(folder)

    @classmethod
    def temporary(
        cls, positives: pl.LazyFrame, window: WindowSettings, compute: Compute
    ) -> PairTable:
        """The same in a scratch folder, which lasts as long as the table is referred to."""
        with ExitStack() as stack:
            table = cls.write(
                positives, window, stack.enter_context(compute.scratch_folder()), compute
            )
            weakref.finalize(table, stack.pop_all().close)
        return table

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.glob("pairs-*.parquet"))

    def __len__(self) -> int:
        return count_rows(self.files)

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.files, glob=False)

    def batches(self) -> Iterator[pl.DataFrame]:
        """In order, a few million pairs at a time. All of a track's pairs are in one batch."""
        held: list[pl.DataFrame] = []
        for file in self.files:
            stored = pl.scan_parquet(file, glob=False)
            for start in range(0, count_rows([file]), PAIRS_A_BATCH):
                pairs = pl.concat([*held, stored.slice(start, PAIRS_A_BATCH).collect()])
                last = pairs["track"].search_sorted(pairs["track"].item(-1), side="left")
                held = [pairs[last:]]
                if last:
                    yield pairs[:last]
        yield from held


class Spill(NamedTuple):
    file: Path
    size: int
    sample: Keys


def _piece_count(occurrence_count: int, compute: Compute) -> int:
    within_budget = compute.shard_count(occurrence_count * BYTES_AN_OCCURRENCE)
    return max(within_budget, ceil(occurrence_count / MOST_OCCURRENCES))


def _shard_keys(positives: pl.LazyFrame, window: WindowSettings, span: range) -> Keys:
    """The occurrences that end in these rows. Their windows may begin in the rows before."""
    before = min(reach(window), span.start)
    rows = positives.slice(span.start - before, before + len(span))
    time = {"time": pl.col("timestamp").dt.epoch("s")} if window.minutes else {}
    chosen = rows.select("listener", "track", **time).collect()
    return occurrences(chosen, window, start=before, mirrored=True)


def _spill(
    positives: pl.LazyFrame, window: WindowSettings, scratch: Path, span: range, compute: Compute
) -> Spill:
    keys = _shard_keys(positives, window, span)
    file = scratch / f"{uuid.uuid4().hex}.npy"  # a second attempt leaves the first one's alone
    np.save(file, keys)
    samples = ceil(SAMPLES_A_PART * len(keys) / max(1, len(span) * 2 * reach(window)))
    return Spill(file, len(keys), np.random.default_rng(span.start).choice(keys, samples))


def _bounds(spills: list[Spill], compute: Compute) -> list[tuple[np.uint64, np.uint64]]:
    """Ranges of keys that hold about as many occurrences each."""
    parts = _piece_count(sum(spill.size for spill in spills), compute)
    sample = np.sort(np.concatenate([spill.sample for spill in spills]))
    return list(pairwise([np.uint64(0), *even_cuts(sample, parts), ~np.uint64(0)]))


def _reduce(
    spills: list[Path],
    window: WindowSettings,
    folder: Path,
    part: tuple[int, tuple[np.uint64, np.uint64]],
    compute: Compute,
) -> None:
    def slice_of(spill: Path) -> Keys:
        keys = np.load(spill, mmap_mode="r")
        return np.array(keys[slice(*keys.searchsorted(bounds))])

    number, bounds = part
    keys = np.concatenate([slice_of(spill) for spill in spills])
    keys.sort()
    _write_part(keys, window, folder, number, compute)


def _write_part(
    keys: Keys, window: WindowSettings, folder: Path, number: int, compute: Compute
) -> None:
    pairs = pl.concat(count_keys(keys, window, compute)).to_arrow()
    with replacing_file(folder / f"pairs-{number:06}.parquet") as draft:
        parquet.write_table(pairs, draft, compression="lz4", use_dictionary=False)
