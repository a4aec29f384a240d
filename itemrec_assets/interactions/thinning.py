"""A split as a smaller service would have it, for an experiment that the whole is too large for."""

from pathlib import Path

import numpy as np
import polars as pl

from itemrec_assets.interactions.splits import PAIRS, Split
from itemrec_assets.interactions.training import Training


def thinned(split: Split, one_in: int, least_count: int, folder: Path) -> Split:
    """One person in so many, and all that they heard; of other tracks and test pairs, as few.

    Tracks are numbered and counted anew. A warm one has `least_count` of their positives.
    """
    training, chosen = split.training, pl.col("user") % one_in == 0
    listens = training.scan("listens").filter(chosen).collect(engine="streaming")
    positives = training.scan("positives").filter(chosen).collect(engine="streaming")
    positives = positives.filter(pl.len().over("track") >= least_count)
    listeners, counts = (
        np.bincount(rows["track"], minlength=len(training)).astype(np.int32)
        for rows in (listens, positives)
    )
    kept = (listeners > 0) | (np.arange(len(training)) % one_in == 0)
    numbers = pl.Series(kept.cumsum() - 1, dtype=pl.Int32).set(pl.Series(~kept), None)

    def write(rows: pl.DataFrame, file: str, *columns: str) -> None:
        renumbered = {column: numbers.gather(rows[column]) for column in columns}
        rows.with_columns(**renumbered).drop_nulls(columns).write_parquet(folder / file)

    write(listens, "listens.parquet", "track")
    write(positives, "positives.parquet", "track")
    pairs = pl.scan_parquet(split.pairs_file, glob=False).gather_every(one_in)
    write(pairs.collect(engine="streaming"), PAIRS, "track", "context")
    tracks = training.tracks.with_columns(listeners=listeners, warm_listeners=counts)
    tracks.filter(kept).write_parquet(folder / "tracks.parquet")
    return Split(Training(folder, training.window, training.compute), folder / PAIRS)
