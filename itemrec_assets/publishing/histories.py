"""From the merged listens to each user's history, a file at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from itemrec_assets.serving.arrays import keys_of
from itemrec_assets.serving.histories import LISTEN, Listens

FIELDS = {  # and how a track's rows in several sessions become one
    "last_played": pl.col("last_played").max(),
    "plays": pl.col("plays").sum(),
    "skipped": pl.col("skipped").all(),
    "positive": pl.col("positive").any(),
}


def histories_in(files: Iterable[Path], track_ids: pl.Series) -> Iterator[tuple[str, Listens]]:
    """Each user's id and listens. A user is in one file, and `track_ids` has all their tracks."""
    keys = keys_of(track_ids)
    numbers = track_ids.hash().rename("hash").to_frame().with_row_index("track")
    for file in files:
        users, rows = _in_order(file, numbers)
        listens = np.empty(len(rows), LISTEN)
        listens["key"] = keys[rows["track"].to_numpy()]
        for field in FIELDS:
            listens[field] = rows[field].to_numpy()
        starts = np.searchsorted(rows["user"].to_numpy(), np.arange(1, len(users)))
        yield from zip(users, np.split(listens, starts), strict=False)  # an empty file has no user


def _in_order(file: Path, numbers: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    """The file's users, and a row for each of their tracks, in the order last played."""
    stored = pl.scan_parquet(file, glob=False)
    users = stored.select(pl.col("user_id").unique().sort()).collect().to_series()
    rows = stored.select(
        "session",
        *FIELDS,
        user=pl.col("user_id").cast(pl.Enum(users)).to_physical(),
        hash=pl.col("track_id").hash(),  # which joins several times as fast as the text
    ).with_columns(pl.col("last_played").dt.epoch("s"))
    listens = rows.join(numbers.lazy(), on="hash").drop("hash").collect()
    if listens["session"].n_unique() > 1:
        listens = listens.group_by("user", "track").agg(**FIELDS)
    return users, listens.sort("user", "last_played", "track")
