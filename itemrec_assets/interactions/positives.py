"""The user-interaction model (section 2.1): a user's events on a track merge into one listen."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb

from itemrec_assets.interactions.queries import copy, count_rows, names, sql
from itemrec_assets.interactions.user_ranges import deal, range_starts
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import PositiveSettings
from itemrec_assets.project.tables import EVENTS, TRACK_ID, USER_ID, Column

logger = logging.getLogger(__name__)

MERGED = (
    USER_ID,
    Column("session", "INTEGER", "The user's listening session; 0 where users are the listeners"),
    TRACK_ID,
    Column("timestamp", "TIMESTAMPTZ", "The first event"),
    Column("last_played", "TIMESTAMPTZ", "The last event"),
    Column("plays", "INTEGER", "Plays of any length"),
    Column("skipped", "BOOLEAN", "Nothing but skips, removals and low ratings"),
    Column("positive", "BOOLEAN", "Liked, shared, added, rated highly or heard in full enough"),
)
BYTES_AN_EVENT = {"user": 180, "session": 400}  # of DuckDB's memory, while merging
NEW_POSITIVES = """AS later ANTI JOIN read_parquet($known) AS known
    ON later.user_id = known.user_id AND later.track::VARCHAR = known.track_id
    WHERE positive"""


class Log(NamedTuple):
    """Files of canonical events on each side of a cutoff, and their catalogue."""

    train: Sequence[Path]
    test: Sequence[Path]
    catalogue: Path


def train_files(merged: Path) -> list[Path]:
    """Every listen before the cutoff, positive or not, in shards of whole users.

    Together they are in listening order: by user, session, time and track.
    """
    return sorted(merged.glob("train-*.parquet"))


def held_out_files(merged: Path) -> list[Path]:
    """The positives of the test period, less the tracks that the user touched before it."""
    return sorted(merged.glob("test-*.parquet"))


def merge_positives(log: Log, settings: PositiveSettings, out: Path, compute: Compute) -> None:
    """Fills the folder `out`. The two sides of the cutoff are merged apart from each other."""
    events = max(count_rows(log.train), count_rows(log.test))
    shards = compute.shard_count(events * BYTES_AN_EVENT[settings.listener])
    with compute.scratch_folder() as scratch:
        parts = [log]
        if shards > 1:
            starts = range_starts([*log.train, *log.test], shards, compute)
            logger.info("Merging the events in %d shards of users", len(starts) + 1)
            train = deal(log.train, starts, scratch / "train", compute)
            test = deal(log.test, starts, scratch / "test", compute)
            parts = [Log(*sides, log.catalogue) for sides in zip(train, test, strict=True)]
        list(compute.map(partial(merge_shard, settings, bool(log.test), out), enumerate(parts)))


def merge_shard(
    settings: PositiveSettings, tested: bool, out: Path, shard: tuple[int, Log], compute: Compute
) -> None:
    number, log = shard
    train, test = (out / f"{side}-{number:05}.parquet" for side in ("train", "test"))
    with compute.duckdb() as db:
        _view_events(db, "train", log.train)
        _view_events(db, "test", log.test)
        db.read_parquet(str(log.catalogue)).create_view("catalogue")
        db.execute(sql("coded_tracks"))
        query, parameters = _listens_query(settings, "train")
        copy(db, query, train, **parameters)
        if tested:
            query, parameters = _listens_query(settings, "test", NEW_POSITIVES)
            copy(db, query, test, known=str(train), **parameters)


def _view_events(db: duckdb.DuckDBPyConnection, name: str, events: Sequence[Path]) -> None:
    if events:
        db.read_parquet(names(events), hive_partitioning=False).create_view(name)
    else:
        db.execute(f"CREATE TABLE {name} ({', '.join(f'{c.name} {c.type}' for c in EVENTS)})")


def _listens_query(
    settings: PositiveSettings, side: str, narrowed: str = ""
) -> tuple[str, dict[str, object]]:
    parameters: dict[str, object] = {
        "min_full_listens": settings.min_full_listens,
        "min_rating": settings.min_rating,
        "full_listen_ms": settings.full_listen_seconds * 1000,
    }
    listens = "FROM listens_by_user"
    if settings.listener == "session":
        listens = sql("listens_by_session")
        parameters["gap_seconds"] = settings.session_gap_minutes * 60
    query = f"""
        WITH events AS NOT MATERIALIZED (FROM {side}),
             judged_events AS ({sql("judged_events")}),
             endorsed AS ({sql("endorsed")}),
             listens_by_user AS ({sql("listens_by_user")}),
             listens AS (FROM ({listens}) {narrowed})
        {sql("in_listening_order")}"""
    return query, parameters
