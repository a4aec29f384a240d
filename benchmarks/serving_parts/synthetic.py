"""An invented catalogue of any size: genres of scenes of artists of tracks."""

import numpy as np
import polars as pl

from itemrec_assets.project.directions import unit
from itemrec_assets.serving.histories import write_histories
from itemrec_assets.serving.release import write_version
from itemrec_assets.serving.versions import Published

FACTORS, DEPTH = 150, 100
ARTIST, SCENE, GENRE = 10, 400, 20_000  # tracks in each
USERS, HISTORY = 1000, 200


def publish(size: int, published: Published) -> None:
    random = np.random.default_rng(0)
    place = random.permutation(size)  # in the hierarchy; rows are in no useful order, as ids are
    row_at = np.argsort(place).astype(np.int32)
    vectors = random.standard_normal((size, FACTORS), np.float32)
    for group in (ARTIST, SCENE, GENRE):
        vectors += random.standard_normal((size // group + 1, FACTORS), np.float32)[place // group]
    listeners = random.zipf(1.6, size).clip(max=100_000).astype(np.int32)
    vectors = unit(vectors)
    listed, scores = _nearest_in_scenes(vectors, row_at)
    vectors *= (listeners**0.1).astype(np.float32)[:, None]
    words = pl.Series(["".join(w) for w in random.choice(list("abcdeghiklmnoprstu"), (50_000, 6))])
    artists = words[place // ARTIST % 300] + " " + words[place // ARTIST // 3]
    tracks = pl.DataFrame(
        {
            "track_id": [f"t{row:09}" for row in range(size)],
            "title": words[random.integers(50_000, size=size)] + " " + words[place % 50_000],
            "artist": artists,
            "album": artists + " " + words[place % 2],
            "listeners": listeners,
            "genre": words[place // GENRE],
        }
    ).with_columns(
        creators=pl.concat_list("artist"),
        tags=pl.concat_list("genre"),
        duration_ms=200_000,
        release_date=pl.date(1960 + pl.int_range(size) % 60, 1, 1),
        podcast=False,
    )
    published.switch(write_version(published, tracks, vectors, (listed, scores), {}))

    # Each user moves among three scenes.
    scenes = random.integers(size // SCENE, size=(USERS, 3))[:, random.integers(3, size=HISTORY)]
    heard = row_at[scenes * SCENE + random.integers(SCENE, size=scenes.shape)].ravel()
    rows = pl.LazyFrame({"track_id": tracks["track_id"][heard]}).with_row_index()
    rows = rows.with_columns(
        user_id=(pl.col("index") // HISTORY).cast(pl.String),
        last_played=pl.from_epoch("index"),
        plays=2,
        skipped=False,
        positive=True,
    )
    write_histories(published, rows)


def _nearest_in_scenes(directions: np.ndarray, row_at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    listed = np.empty((len(row_at), DEPTH), np.int32)
    for rows in row_at.reshape(-1, SCENE):
        order = np.argsort(-(directions[rows] @ directions[rows].T), axis=1)
        listed[rows] = rows[order[:, 1 : DEPTH + 1]]
    return listed, np.broadcast_to(1 / np.arange(2, DEPTH + 2, dtype=np.float32), listed.shape)
