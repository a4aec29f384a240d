"""Small published folders, made without any trainer."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from itemrec_assets.publishing.histories import histories_in
from itemrec_assets.serving.histories import write_histories
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.release import write_version
from itemrec_assets.serving.versions import Published

SCHEMA = {
    "track_id": pl.String,
    "title": pl.String,
    "artist": pl.String,
    "creators": pl.List(pl.String),
    "album": pl.String,
    "duration_ms": pl.Int64,
    "release_date": pl.Date,
    "podcast": pl.Boolean,
    "tags": pl.List(pl.String),
    "listeners": pl.Int32,
}
GENRES = {"rock": 0, "funk": 60, "jazz": 120}


def track(track_id, degrees=0.0, length=1.0, **columns):
    """A track whose vector lies in the plane, at an angle. Its artist is its own unless given."""
    row = {"title": f"Title {track_id}", "artist": f"Artist {track_id}"} | columns
    defaults = {"creators": [row["artist"]] if row["artist"] else [], "tags": [], "listeners": 10}
    vector = length * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return {"track_id": track_id, "podcast": False, "vector": vector} | defaults | row


def genres():
    """Three genres 60 degrees apart, each with ten artists of six tracks: rock-0-0 to jazz-9-5."""
    return [
        track(
            f"{genre}-{artist}-{number}",
            degrees + 3 * artist + 0.3 * number,
            artist=f"{genre.title()} Band {artist}",
            album=f"{genre} album {artist}",
            tags=[genre],
            release_date=datetime(1990 + artist, 1, 1, tzinfo=UTC).date(),
            listeners=2 ** (6 - number),
        )
        for genre, degrees in GENRES.items()
        for artist in range(10)
        for number in range(6)
    ]


def write(published, rows, lists=None, depth=10, **options):
    """`lists` maps an id to its served ids. Any other track lists its nearest by cosine."""
    vectors = np.array([row["vector"] for row in rows], np.float32)
    tracks = pl.DataFrame([{name: row.get(name) for name in SCHEMA} for row in rows], SCHEMA)
    numbers = {row["track_id"]: number for number, row in enumerate(rows)}
    directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    listed = np.full((len(rows), depth), -1, np.int32)
    for number, row in enumerate(rows):
        if lists and row["track_id"] in lists:
            best = [numbers[other] for other in lists[row["track_id"]]]
        else:
            order = np.argsort(-(directions @ directions[number]), kind="stable")
            best = order[order != number][:depth]
        listed[number, : len(best)] = best
    scores = np.where(listed >= 0, 1 / np.arange(2, depth + 2), -np.inf).astype(np.float32)
    return write_version(published, tracks, vectors, (listed, scores), {}, **options)


def publish(project, rows, lists=None, depth=10):
    published = Published(project / "published")
    published.switch(write(published, rows, lists, depth))
    return Recommender.open(project)


def listen(user_id, track_id, day, plays=2, positive=True, skipped=False, session=0):
    when = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=day)
    return {
        "user_id": user_id,
        "session": session,
        "track_id": track_id,
        "timestamp": when,
        "last_played": when,
        "plays": plays,
        "skipped": skipped,
        "positive": positive,
    }


def remember(published, listens):
    rows = pl.DataFrame(listens)
    with TemporaryDirectory() as folder:
        rows.write_parquet(file := Path(folder, "listens.parquet"))
        write_histories(published, histories_in([file], rows["track_id"].unique().sort()))


def ids(hits):
    return [hit.track_id for hit in hits]
