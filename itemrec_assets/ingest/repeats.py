"""Identical rows, found in bounded memory: equal rows have equal hashes, kept in sorted runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from itemrec_assets.ingest.shards import (
    COLUMNS,
    DIGEST_SHIFT,
    MICROS_A_DAY,
    Day,
    FileReport,
    month_of,
)
from itemrec_assets.project.sql import parquet

HASHES_AT_ONCE = 4_000_000
WORTH_OPENING = 5000  # the fewest hashes to take from a run at once
TABLE = pa.schema({"repeated": pa.uint64()})

type Hashes = NDArray[np.uint64]


def runs_of(shard: Path, month: str) -> list[Path]:
    return sorted(shard.glob(f"{month}-*.npy"))


def write_runs(
    db: duckdb.DuckDBPyConnection, files: Sequence[Path], shard: Path, month: str
) -> dict[int, Day]:
    """Keeps the hashes of a month's events in the shard, and sums up each day."""
    for run in runs_of(shard, month):
        run.unlink()
    query = f"SELECT epoch_us(timestamp) AS time, hash({COLUMNS}) AS hash FROM {parquet(files)}"
    totals = []
    for number, batch in enumerate(db.sql(query).to_arrow_reader(HASHES_AT_ONCE)):
        rows = pl.DataFrame(batch)  # pyarrow's own ways to and from NumPy import pandas
        np.save(shard / f"{month}-{number}.npy", np.sort(rows["hash"].to_numpy()))
        rows = rows.with_columns(pl.col("hash") // 2**DIGEST_SHIFT)
        totals.append(
            rows.group_by(day=pl.col("time") // MICROS_A_DAY).agg(
                pl.len().cast(pl.Int64), pl.sum("hash"), first=pl.min("time"), last=pl.max("time")
            )
        )
    sums = pl.sum("len"), pl.col("hash").cast(pl.Int128).sum(), pl.min("first"), pl.max("last")
    days = pl.concat(totals).group_by("day").agg(sums).sort("day")
    return {day: tuple(rest) for day, *rest in days.iter_rows()}


def write_repeats(runs: Sequence[Path], out: Path) -> bool:
    """Writes the hashes that occur twice or more. If there are none, it leaves no file."""
    found = False
    with pq.ParquetWriter(out, TABLE, use_dictionary=False) as writer:
        for hashes in _merged(runs):
            if len(twice := np.unique(hashes[1:][hashes[1:] == hashes[:-1]])):
                writer.write_table(pl.DataFrame({"repeated": twice}).to_arrow())
                found = True
    if not found:
        out.unlink()
    return found


def _merged(runs: Sequence[Path]) -> Iterator[Hashes]:
    """All the hashes in order, a range of values at a time."""
    size = max(HASHES_AT_ONCE, WORTH_OPENING * len(runs))
    ranges = ceil(sum(run.stat().st_size for run in runs) / 8 / size)
    bounds = np.array([2**64 * at // ranges for at in range(1, ranges)], np.uint64)
    cuts = [[0, *np.load(run, "r").searchsorted(bounds), None] for run in runs]
    for spans in zip(*map(pairwise, cuts), strict=True):
        pieces = zip(runs, spans, strict=True)
        hashes = np.concatenate([np.load(run, "r")[slice(*span)].copy() for run, span in pieces])
        if len(runs) > 1:
            hashes.sort()
        yield hashes


def repeats_between(folder: Path, files: Sequence[FileReport], out: Path) -> list[str]:
    """The months in which two files may hold one row. Each gets a table of such hashes in `out`."""
    holders = defaultdict(list)
    for file in files:
        for day in file.days:
            holders[day].append(file.shard)
    rivals = defaultdict(set)
    for day, shards in holders.items():
        if len(shards) > 1:
            rivals[month_of(day)].update(shards)
    return [
        month
        for month, shards in sorted(rivals.items())
        if write_repeats(
            [run for shard in shards for run in runs_of(folder / shard, month)],
            out / f"{month}.parquet",
        )
    ]


def each_once(rows: str, repeats: Sequence[Path]) -> str:
    """SQL for the distinct events, which compares only those whose hashes are repeated."""
    if not repeats:
        return f"SELECT {COLUMNS} FROM {rows}"
    against = f"JOIN {parquet(repeats)} AS repeats ON hash({COLUMNS}) = repeated"
    return f"""SELECT {COLUMNS} FROM {rows} AS rows ANTI {against}
        UNION ALL SELECT DISTINCT {COLUMNS} FROM {rows} AS rows SEMI {against}"""
