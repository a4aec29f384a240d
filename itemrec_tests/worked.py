"""Tiny logs, written out by hand, and taken through the real stages."""

from datetime import UTC, date, datetime, timedelta

import polars as pl

from itemrec_assets.interactions.positives import Log
from itemrec_assets.interactions.splits import Split, write_split
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import Settings
from itemrec_assets.project.tables import CATALOGUE, EVENTS

COMPUTE = Compute(threads=1, memory=10**9)
START = datetime(2024, 1, 1, tzinfo=UTC)
NO_FILTERS = {"min_full_listens": 1, "min_tracks_per_user": 1, "min_users_per_track": 1}


def event(user, track, minute=0, kind="play", ms=None, rating=None):
    when = START + timedelta(minutes=minute)
    return dict(zip((c.name for c in EVENTS), (user, track, when, kind, ms, rating), strict=True))


def plays(histories, start=0):
    """From {"ann": "abc"}: each letter is a track, heard a minute after the one before."""
    return [
        event(user, track, start + minute)
        for user, tracks in histories.items()
        for minute, track in enumerate(tracks)
    ]


def write_table(rows, columns, path):
    with COMPUTE.duckdb() as db:
        db.execute(f"CREATE TABLE t ({', '.join(f'{c.name} {c.type}' for c in columns)})")
        if rows:
            db.register("given", pl.from_dicts(rows, infer_schema_length=None))
            db.execute("INSERT INTO t BY NAME FROM given")
        db.table("t").write_parquet(str(path))
    return path


def log(folder, train, test=None, tracks=()):
    """`tracks` gives catalogue columns for some of the tracks."""
    folder.mkdir(exist_ok=True)
    blank = {"creators": [], "tags": [], "podcast": False, "listed": True}
    rows = {e["track_id"]: {"track_id": e["track_id"]} for e in [*train, *(test or [])]}
    rows |= {row["track_id"]: row for row in tracks}
    catalogue = [blank | rows[track] for track in sorted(rows)]
    return Log(
        [write_table(train, EVENTS, folder / "before.parquet")],
        [] if test is None else [write_table(test, EVENTS, folder / "after.parquet")],
        write_table(catalogue, CATALOGUE, folder / "catalogue.parquet"),
    )


def settings(**sections):
    day = date(2024, 1, 1)
    return Settings.model_validate({"splits": {"start": day, "end": day}, **sections})


def split(folder, train, test=None, tracks=(), users="all", since=None, **sections):
    chosen = settings(**{"positives": NO_FILTERS, **sections})
    write_split(log(folder, train, test, tracks), chosen, folder, COMPUTE, users, since)
    return Split.open(folder, chosen, COMPUTE)


def named_pairs(matrix, training):
    ids, cells = training.tracks["track_id"], matrix.tocoo()
    entries = zip(cells.row.tolist(), cells.col.tolist(), cells.data.tolist(), strict=True)
    return {ids[row] + ids[column]: value for row, column, value in entries}
