"""The user-interaction model (section 2.1): a user's events on a track merge into one listen."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from itemrec_assets.interactions.queries import copy, count_rows, sql
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import PositiveSettings
from itemrec_assets.project.tables import TRACK_ID, USER_ID, Column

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
BYTES_AN_EVENT = 300  # of DuckDB's memory, while merging


class Log(NamedTuple):
    """Files of canonical events on each side of a cutoff, and their catalogue."""

    train: Sequence[Path]
    test: Sequence[Path]
    catalogue: Path


def train_files(merged: Path) -> list[Path]:
    """Every listen before the cutoff, positive or not, in shards of whole users."""
    return sorted(merged.glob("train-*.parquet"))


def held_out_files(merged: Path) -> list[Path]:
    """The positives of the test period, less the tracks that the user touched before it."""
    return sorted(merged.glob("test-*.parquet"))


def merge_positives(
    log: Log,
    settings: PositiveSettings,
    out: Path,
    compute: Compute,
) -> None:
    """Fills the folder `out`. The two sides of the cutoff are merged apart from each other."""
    shards = compute.shard_count(count_rows([*log.train, *log.test]) * BYTES_AN_EVENT)
    list(compute.map(partial(merge_shard, log, settings, out, shards), range(shards)))


def merge_shard(
    log: Log,
    settings: PositiveSettings,
    out: Path,
    shards: int,
    shard: int,
    compute: Compute,
) -> None:
    query, parameters = _listens_query(settings)
    parameters |= {"catalogue": str(log.catalogue), "shard": shard, "shards": shards}
    train = out / f"train-{shard:04}.parquet"
    with compute.duckdb() as db:
        copy(db, query, train, events=list(map(str, log.train)), **parameters)
        if log.test:
            copy(
                db,
                f"FROM ({query}) ANTI JOIN read_parquet($train) USING (user_id, track_id)"
                " WHERE positive",
                out / f"test-{shard:04}.parquet",
                events=list(map(str, log.test)),
                train=str(train),
                **parameters,
            )


def _listens_query(settings: PositiveSettings) -> tuple[str, dict[str, object]]:
    parameters: dict[str, object] = {
        "min_full_listens": settings.min_full_listens,
        "min_rating": settings.min_rating,
        "full_listen_ms": settings.full_listen_seconds * 1000,
    }
    if settings.listener == "session":
        listens = sql("listens_by_session")
        parameters["gap_seconds"] = settings.session_gap_minutes * 60
    else:
        listens = "SELECT *, 0 AS session FROM listens_by_user"
    query = f"""
        WITH judged_events AS ({sql("judged_events")}),
             listens_by_user AS ({sql("listens_by_user")})
        SELECT {", ".join(column.name for column in MERGED)} FROM ({listens})"""
    return query, parameters
