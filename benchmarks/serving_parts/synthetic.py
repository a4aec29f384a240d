"""An invented catalogue of any size: genres of scenes of artists of tracks."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from itemrec_assets.knowledge.build import build_graph
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.directions import unit
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_assets.serving.arrays import keys_of
from itemrec_assets.serving.histories import LISTEN, write_histories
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
    with TemporaryDirectory() as scratch:
        graph = _graph(tracks, Path(scratch))
        lists = listed, scores
        published.switch(write_version(published, tracks, vectors, lists, {}, graph=graph))

    # Each user moves among three scenes.
    scenes = random.integers(size // SCENE, size=(USERS, 3))[:, random.integers(3, size=HISTORY)]
    heard = row_at[scenes * SCENE + random.integers(SCENE, size=scenes.shape)]
    listens = np.zeros(heard.shape, LISTEN)
    listens["key"] = keys_of(tracks["track_id"])[heard]
    listens["last_played"], listens["plays"], listens["positive"] = np.arange(HISTORY), 2, True
    write_histories(published, zip(map(str, range(USERS)), listens, strict=True))


def _graph(tracks: pl.DataFrame, folder: Path) -> Path:
    """It gives each artist their genre."""
    artists = tracks.unique("artist", keep="first").select("genre", name="artist")
    artists.with_columns(kind=pl.lit("group")).write_parquet(folder / "artists.parquet")
    tracks.write_parquet(catalogue := folder / "tracks.parquet")
    settings = KnowledgeSettings(paths=["artists.parquet"])
    build_graph(catalogue, settings, folder, folder / "graph", Compute.of())
    return folder / "graph"


def _nearest_in_scenes(directions: np.ndarray, row_at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    listed = np.empty((len(row_at), DEPTH), np.int32)
    for rows in row_at.reshape(-1, SCENE):
        order = np.argsort(-(directions[rows] @ directions[rows].T), axis=1)
        listed[rows] = rows[order[:, 1 : DEPTH + 1]]
    return listed, np.broadcast_to(1 / np.arange(2, DEPTH + 2, dtype=np.float32), listed.shape)
