"""Samples of whole users, which put a bound on the cost of tuning and testing."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import polars as pl

from itemrec_assets.interactions.positives import Log
from itemrec_assets.interactions.queries import copy, count_rows, names, sql
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import PositiveSettings


class Sample(NamedTuple):
    tables: list[Path]
    """One for each table that was sampled."""
    share: float
    """Of the users."""


def sample_users(tables: Sequence[Path], most: int, out: Path, compute: Compute) -> Sample:
    """All the rows of as many users as have about `most`, in `out` unless that is everyone."""
    if count_rows(tables) <= most:
        return Sample(list(tables), 1)
    users = out / "users.parquet"
    with compute.duckdb() as db:
        copy(db, sql("sampled_users"), users, tables=names(tables), most=most)
    jobs = [(table, out / f"sample-{number}.parquet") for number, table in enumerate(tables)]
    sampled = list(compute.map(partial(copy_rows_of, users), jobs))
    return Sample(sampled, pl.read_parquet(users, glob=False)["share"][0])


def copy_rows_of(users: Path, job: tuple[Path, Path], compute: Compute) -> Path:
    table, out = job
    query = "FROM read_parquet($table) AS given SEMI JOIN read_parquet($users) USING (user_id)"
    with compute.duckdb() as db:
        copy(db, query, out, table=str(table), users=str(users))
    return out


def sample_log(log: Log, most: int, out: Path, compute: Compute) -> tuple[Log, float]:
    """The same users on both sides of the cutoff, with just their tracks; and their share."""
    events, share = sample_users([*log.train, *log.test], most, out, compute)
    if share == 1:
        return log, share
    catalogue = out / "catalogue.parquet"
    query = "FROM read_parquet($catalogue) AS t SEMI JOIN read_parquet($events) USING (track_id)"
    with compute.duckdb() as db:
        copy(db, query, catalogue, catalogue=str(log.catalogue), events=names(events))
    return Log(events[: len(log.train)], events[len(log.train) :], catalogue), share


def filters_for_sample(settings: PositiveSettings, share: float) -> PositiveSettings:
    """A track keeps only `share` of its listeners, so it needs fewer of them to be warm.

    Under the whole log's limit, dropping thin tracks and listeners in turn can leave nothing.
    """
    least = settings.min_users_per_track
    needed = max(min(least, 2), ceil(least * share))
    return settings.model_copy(update={"min_users_per_track": needed})
