"""Writes a version's catalogue: gives numbers to its artists, albums, songs and tags."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from itemrec_assets.knowledge.catalogue import spelt, title_key
from itemrec_assets.project.directions import lengths_of, unit
from itemrec_assets.project.names import name_key
from itemrec_assets.serving.arrays import (
    NONE,
    Floats,
    Groups,
    Lookup,
    Texts,
    best_first,
    save,
)

FAMOUS = 4000


def write_catalogue(folder: Path, tracks: pl.DataFrame, vectors: Floats, lengths: Floats) -> None:
    """The files that `Catalogue` maps."""
    tracks = tracks.with_row_index("track").with_columns(year=pl.col("release_date").dt.year())
    shown = pl.struct("track_id", "title", "artist", "album", "year", "duration_ms")
    Texts.write(folder, "records", tracks.select(shown.struct.json_encode()).to_series())
    Lookup.write(folder, "track_ids", tracks["track_id"])
    save(folder, "listeners", tracks["listeners"].to_numpy().astype(np.int32))
    fame = np.log1p(tracks["listeners"].to_numpy(), dtype=np.float32)
    save(folder, "popularity", fame / max(fame.max(), 1))
    save(folder, "famous", best_first(fame, min(FAMOUS, len(fame) // 50 + 1)).astype(np.int32))
    save(folder, "years", tracks["year"].fill_null(NONE).to_numpy().astype(np.int16))
    save(folder, "podcasts", tracks["podcast"].fill_null(False).to_numpy())

    tagged = _write_named(folder, "tag", tracks, "tags")
    # Hits collect every tag, so a track says less about each the more of them it has.
    _write_means(folder, "tag", tagged, pl.len().over("track") ** -2.0, vectors, lengths)
    credits = _write_named(folder, "artist", tracks, "creators")
    _write_means(folder, "artist", credits, (pl.col("listeners") + 1).sqrt(), vectors, lengths)
    main = credits.unique("track", keep="first").select("track", main="number")
    tracks = tracks.join(main, on="track", how="left", maintain_order="left")
    save(folder, "artists", tracks["main"].fill_null(NONE).to_numpy().astype(np.int32))
    # By name alone, so that a compilation is one album however many artists are on it.
    albums = _numbers(spelt(tracks["album"], name_key))
    save(folder, "albums", albums.fill_null(NONE).to_numpy())
    save(folder, "songs", _songs(tracks).to_numpy().astype(np.int32))


def _write_named(folder: Path, kind: str, tracks: pl.DataFrame, column: str) -> pl.DataFrame:
    """The files of one `Named`. Returns a row for each of its tracks, in catalogue order."""
    rows = tracks.select("track", "listeners", name=column).explode("name").drop_nulls()
    rows = rows.with_columns(key=spelt(rows["name"], name_key))
    rows = rows.with_columns(number=_numbers(rows["key"]))
    rows = rows.unique(["track", "number"], keep="first", maintain_order=True)
    ranked = rows.sort("listeners", descending=True, maintain_order=True)
    names = ranked.unique("number", keep="first").sort("number")
    Texts.write(folder, f"{kind}_names", names["name"])
    Lookup.write(folder, f"{kind}_names", names["key"])
    pairs = ranked["number"].to_numpy(), ranked["track"].to_numpy()
    Groups.write(folder, f"{kind}_tracks", *pairs, len(names))
    return rows


def _write_means(
    folder: Path, kind: str, rows: pl.DataFrame, weight: pl.Expr, vectors: Floats, lengths: Floats
) -> None:
    """For each number: the weighted direction of its tracks, at the length of the longest."""
    numbers, tracks = rows["number"].to_numpy(), rows["track"].to_numpy()
    weights = rows.select(weight.cast(pl.Float32)).to_series().to_numpy()
    shape = rows["number"].n_unique(), len(vectors)
    longest = np.zeros(shape[0], np.float32)
    np.maximum.at(longest, numbers, lengths[tracks])
    means = unit(sparse.csr_array((weights, (numbers, tracks)), shape) @ vectors)
    means *= longest[:, None]
    save(folder, f"{kind}_vectors", means)
    save(folder, f"{kind}_lengths", lengths_of(means))


def _songs(tracks: pl.DataFrame) -> pl.Series:
    """Each track's song, numbered as the most played of its versions."""
    known = pl.col("song").is_not_null() & pl.col("main").is_not_null()
    song = pl.when(known).then(pl.col("track").first().over("main", "song")).otherwise("track")
    names = spelt(tracks["title"], title_key)
    rows = tracks.select("track", "main", "listeners", song=names)
    rows = rows.sort("listeners", descending=True, maintain_order=True)
    return rows.with_columns(song=song).sort("track")["song"]


def _numbers(keys: pl.Series) -> pl.Series:
    return keys.rank("dense").cast(pl.Int32) - 1
