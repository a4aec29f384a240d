"""A second look at a stored split, for anything that has crossed its cutoff."""

from datetime import datetime
from pathlib import Path

import polars as pl

from itemrec_assets.interactions.positives import held_out_files, train_files
from itemrec_assets.interactions.training import Training
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.sql import parquet


def find_leak(merged: Path, training: Training, cutoff: datetime) -> str | None:
    train, test = train_files(merged), held_out_files(merged)
    late, early = pl.col("last_played") >= cutoff, pl.col("timestamp") < cutoff
    leaks = {
        "training listens have events after the cutoff": _count(
            pl.scan_parquet(train, glob=False), late
        ),
        "training positives are after the cutoff": _count(training.scan("positives"), ~early),
        "test positives are before the cutoff": _count(pl.scan_parquet(test, glob=False), early),
        "test positives were touched before the cutoff": sum(
            training.compute.map(count_touched, zip(train, test, strict=True))
        ),
    }
    return next((f"{count:,} {fault}." for fault, count in leaks.items() if count), None)


def count_touched(shard: tuple[Path, Path], compute: Compute) -> int:
    """A shard's two files hold the same range of users."""
    train, test = (parquet([file]) for file in shard)
    query = f"""
        SELECT count(*) FROM {train} AS train SEMI JOIN {test} AS test
        USING (user_id, track_id)"""
    with compute.duckdb() as db:
        [(count,)] = db.execute(query).fetchall()
    return int(count)


def _count(rows: pl.LazyFrame, condition: pl.Expr) -> int:
    return int(rows.filter(condition).select(pl.len()).collect(engine="streaming").item())
