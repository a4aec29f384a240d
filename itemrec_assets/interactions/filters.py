"""The paper's filters (section 2.1): drop thin listeners and tracks, and sample crowded ones."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import duckdb

from itemrec_assets.interactions.positives import held_out_files, train_files
from itemrec_assets.interactions.queries import copy, sql
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.markdown import table
from itemrec_assets.project.settings import PositiveSettings
from itemrec_assets.project.tables import TRACK_ID, USER_ID, Column

POSITIVES = (
    USER_ID,
    TRACK_ID,
    Column("timestamp", "TIMESTAMPTZ", "The listener's first event on the track"),
    Column("listener", "INTEGER", "The user's or session's number"),
    Column("user", "INTEGER", "The user's number"),
    Column("track", "INTEGER", "The track's row in tracks.parquet"),
)
FEWEST_WARM_TRACKS = 3  # a seed, a partner and a rival

# Tied times break by track, so the order of rows and files never matters.
IN_LISTENING_ORDER = "ORDER BY listener, timestamp, track"


class FunnelStep(NamedTuple):
    """What is left after one step of the funnel."""

    name: str
    rows: int
    listeners: int
    tracks: int


def filter_positives(
    merged: Path,
    catalogue: Path,
    settings: PositiveSettings,
    seed: int,
    out: Path,
    compute: Compute,
    since: datetime | None = None,
) -> list[FunnelStep]:
    """Writes the tables that `Training` reads to the folder `out`, and returns the funnel."""
    with compute.duckdb() as db:
        _number(db, merged, catalogue, since)
        funnel = [_step(db, "Merged listens", "listens")]
        db.execute(
            "CREATE TABLE kept AS SELECT listener, track, timestamp FROM listens WHERE positive"
        )
        funnel.append(_step(db, "Positives", "kept"))
        _drop_thin(db, settings)
        funnel.append(_step(db, "Without thin listeners and tracks", "kept"))
        db.execute(
            f"CREATE TABLE sampled AS {sql('sampled')}",
            {"cap": settings.max_users_per_track, "seed": seed},
        )
        funnel.append(_step(db, "Sampled to the cap", "sampled"))
        if funnel[-1].tracks < FEWEST_WARM_TRACKS:
            raise NotFeasible(_too_little(funnel, settings))
        _write(db, out)
    return funnel


def funnel_table(funnel: Sequence[FunnelStep]) -> str:
    return table(["Step", "Rows", "Listeners", "Tracks"], funnel)


def _number(
    db: duckdb.DuckDBPyConnection, merged: Path, catalogue: Path, since: datetime | None
) -> None:
    train = list(map(str, train_files(merged)))
    db.execute(
        f"CREATE TABLE tracks AS {sql('split_tracks')}",
        {"catalogue": str(catalogue), "merged": [*train, *map(str, held_out_files(merged))]},
    )
    db.execute(
        """CREATE TABLE listeners AS
           SELECT *,
                  (row_number() OVER (ORDER BY user_id, session) - 1)::INTEGER AS listener,
                  (dense_rank() OVER (ORDER BY user_id) - 1)::INTEGER AS "user"
           FROM (SELECT DISTINCT user_id, session FROM read_parquet($train))""",
        {"train": train},
    )
    db.execute(
        f"CREATE TABLE listens AS {sql('numbered_listens')}", {"train": train, "since": since}
    )


def _drop_thin(db: duckdb.DuckDBPyConnection, settings: PositiveSettings) -> None:
    """Dropping a track can make a listener thin, and the reverse, so repeat until both hold."""
    query = """
        DELETE FROM kept
        WHERE track IN (SELECT track FROM kept GROUP BY track HAVING count(*) < $users)
           OR listener IN (SELECT listener FROM kept GROUP BY listener HAVING count(*) < $tracks)"""
    limits = {"users": settings.min_users_per_track, "tracks": settings.min_tracks_per_user}
    while db.execute(query, limits).fetchall()[0][0]:
        pass


def _step(db: duckdb.DuckDBPyConnection, name: str, rows: str) -> FunnelStep:
    query = f"SELECT count(*), count(DISTINCT listener), count(DISTINCT track) FROM {rows}"
    return FunnelStep(name, *db.execute(query).fetchall()[0])


def _write(db: duckdb.DuckDBPyConnection, out: Path) -> None:
    copy(db, sql("counted_tracks"), out / "tracks.parquet")
    copy(
        db,
        f"""SELECT user_id, listener, listens."user", track, timestamp, positive
            FROM listens JOIN listeners USING (listener) WHERE NOT skipped {IN_LISTENING_ORDER}""",
        out / "listens.parquet",
    )
    copy(
        db,
        f"""SELECT {", ".join(f'"{column.name}"' for column in POSITIVES)}
            FROM sampled JOIN listeners USING (listener) JOIN tracks USING (track)
            {IN_LISTENING_ORDER}""",
        out / "positives.parquet",
    )


def _too_little(funnel: Sequence[FunnelStep], settings: PositiveSettings) -> str:
    listens, positives = funnel[0].rows, funnel[1].rows
    advice = []
    if positives < listens / 2 and settings.min_full_listens > 1:
        advice.append(f"lower positives.min_full_listens (now {settings.min_full_listens})")
    if settings.listener == "user":
        advice.append('set positives.listener = "session"')
    advice.append(
        f"lower positives.min_users_per_track (now {settings.min_users_per_track})"
        f" and positives.min_tracks_per_user (now {settings.min_tracks_per_user})"
    )
    return (
        f"The filters leave too little to train on.\n\n{funnel_table(funnel)}\n\n"
        f"In itemrec.toml, {', or '.join(advice)}."
    )
