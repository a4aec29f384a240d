"""Samples of whole users, which put a bound on the cost of tuning and testing."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import polars as pl

from itemrec_assets.interactions.positives import Log
from itemrec_assets.interactions.queries import copy, sql
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.rows import batches, count_rows
from itemrec_assets.project.settings import PositiveSettings
from itemrec_assets.project.sql import parquet

ROWS_A_BATCH = 10_000_000


class Sample(NamedTuple):
    tables: Sequence[Sequence[Path]]
    """The files of each table that was sampled."""
    share: float
    """Of the users."""


def sample_users(
    tables: Sequence[Sequence[Path]], most: int, out: Path, compute: Compute
) -> Sample:
    """All the rows of as many users as have about `most`, in `out` unless that is everyone."""
    files, users = [file for table in tables for file in table], out / "users.parquet"
    if count_rows(files) <= most:
        return Sample(tables, 1)
    with compute.duckdb() as db:
        copy(db, sql("sampled_users", rows=files), users, most=most)
    sampled = []
    for number, table in enumerate(tables):
        work = partial(copy_rows_of, users, out / str(number))
        sampled.append(list(compute.map(work, enumerate(batches(table, ROWS_A_BATCH)))))
    return Sample(sampled, pl.read_parquet(users, glob=False)["share"][0])


def copy_rows_of(users: Path, out: Path, batch: tuple[int, list[Path]], compute: Compute) -> Path:
    number, files = batch
    query = f"FROM {parquet(files)} AS given SEMI JOIN {parquet([users])} USING (user_id)"
    with compute.duckdb() as db:
        copy(db, query, file := out / f"{number}.parquet")
    return file


def sample_log(log: Log, most: int, out: Path, compute: Compute) -> tuple[Log, float]:
    """The same users on both sides of the cutoff, with just their tracks; and their share."""
    (train, test), share = sample_users([log.train, log.test], most, out, compute)
    if share == 1:
        return log, share
    catalogue = out / "catalogue.parquet"
    heard = f"(SELECT DISTINCT track_id FROM {parquet([*train, *test])})"
    query = f"FROM {parquet([log.catalogue])} AS tracks SEMI JOIN {heard} USING (track_id)"
    with compute.duckdb() as db:
        copy(db, query, catalogue)
    return Log(train, test, catalogue), share


def filters_for_sample(settings: PositiveSettings, share: float) -> PositiveSettings:
    """A track keeps only `share` of its listeners, so it needs fewer of them to be warm.

    Under the whole log's limit, dropping thin tracks and listeners in turn can leave nothing.
    """
    least = settings.min_users_per_track
    needed = max(min(least, 2), ceil(least * share))
    return settings.model_copy(update={"min_users_per_track": needed})
