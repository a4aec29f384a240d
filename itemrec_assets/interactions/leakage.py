"""A second look at a stored split, for anything that has crossed its cutoff."""

from datetime import datetime
from pathlib import Path

import polars as pl

from itemrec_assets.interactions.positives import held_out_files, train_files


def find_leak(merged: Path, filtered: Path, cutoff: datetime) -> str | None:
    train = pl.scan_parquet(train_files(merged), glob=False)
    test = pl.scan_parquet(held_out_files(merged), glob=False)
    positives = pl.scan_parquet(filtered / "positives.parquet", glob=False)
    leaks = {
        "training listens have events after the cutoff": train.filter(
            pl.col("last_played") >= cutoff
        ),
        "training positives are after the cutoff": positives.filter(pl.col("timestamp") >= cutoff),
        "test positives are before the cutoff": test.filter(pl.col("timestamp") < cutoff),
        "test positives were touched before the cutoff": train.join(
            test, on=["user_id", "track_id"], how="semi"
        ),
    }
    for fault, rows in leaks.items():
        if count := rows.select(pl.len()).collect().item():
            return f"{count:,} {fault}."
    return None
