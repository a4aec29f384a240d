"""A document for each track, artist and album: what the index knows of it, field by field."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
import tantivy
from anyascii import anyascii
from numpy.typing import NDArray

from itemrec_assets.project.names import song_title, words
from itemrec_assets.serving.search import schema
from itemrec_assets.serving.search.schema import Kind

POPULARITY_WEIGHT = 0.4
"""The most listened track scores this share above an unplayed one that matches as well."""
KIND_WEIGHT: dict[Kind, float] = {"artist": 1.05, "track": 1.0, "album": 0.7}
"""A title track comes before its album, and an artist before their own tracks."""
TOP_TRACKS = 3

Cells = Mapping[str, NDArray[np.integer]]
"""For each embedding's name, tracks x the cells that a track is in; -1 for none."""
Row = dict[str, Any]

_recurring_words = lru_cache(1 << 16)(words)
_artist_token = lru_cache(1 << 16)(schema.artist_token)
_tag_token = lru_cache(1 << 16)(schema.tag_token)


def documents(
    tracks: pl.DataFrame, artists: pl.DataFrame, cells: Cells
) -> Iterator[tantivy.Document]:
    """The most popular first, so that a query for popular documents stops early.

    `tracks` and `artists` have `genres` and `about`: what the graph adds.
    """
    numbered = tracks.with_row_index("track").with_columns(_cells(cells, len(tracks)))
    numbered = numbered.sort("listeners", descending=True, maintain_order=True)
    table = pl.concat(
        [_tracks(numbered), _artists(numbered, artists), _albums(numbered)], how="diagonal_relaxed"
    )
    popularity = pl.col("listeners").log1p() / pl.col("listeners").max().clip(1).log1p()
    weight = pl.col("kind").replace_strict(KIND_WEIGHT) * (1 + POPULARITY_WEIGHT * popularity)
    table = (
        table.with_columns(weight=weight)
        .sort("weight", descending=True, maintain_order=True)
        .with_columns(popular=pl.int_range(pl.len()) < schema.POPULAR_DOCUMENTS)
    )
    return map(_document, table.iter_rows(named=True))


def _cells(cells: Cells, n: int) -> pl.Series:
    tokens = pl.Series("cells", [""]).new_from_index(0, n)
    for embedding, numbers in cells.items():
        # The last name, which -1 picks, is no cell.
        names = [f" {schema.cell_token(embedding, c)}" for c in range(numbers.max(initial=0) + 1)]
        for column in numbers.reshape(n, -1).T:
            tokens += pl.Series([*names, ""]).gather(column.astype(np.int64))
    return tokens


def _tracks(tracks: pl.DataFrame) -> pl.DataFrame:
    main = pl.col("creators").list.first()
    return tracks.select(
        "track", "track_id", "artist", "creators", "listeners", "tags", "genres", "cells",
        kind=pl.lit("track"),
        name=pl.col("title").fill_null(pl.col("track_id")),
        about=pl.concat_str("album", "about", separator=" ", ignore_nulls=True),
        year=pl.col("release_date").dt.year(),
        top=main.is_not_null() & (pl.int_range(pl.len()).over(main) < TOP_TRACKS),
    )  # fmt: skip


def _gathered(tracks: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """A group is as popular as its best track, and takes the tags of its few best."""
    return tracks.group_by(*keys, maintain_order=True).agg(
        pl.col("track", "listeners", "cells").first(),
        pl.col("tags").head(TOP_TRACKS).list.explode().drop_nulls().unique(maintain_order=True),
    )


def _artists(tracks: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    credits = tracks.select("track", "listeners", "cells", "tags", name="creators").explode("name")
    artists = _gathered(credits.drop_nulls("name"), "name")
    artists = artists.join(known, on="name", how="left", maintain_order="left")
    return artists.with_columns(kind=pl.lit("artist"))


def _albums(tracks: pl.DataFrame) -> pl.DataFrame:
    credits = tracks.with_columns(name="album", artist=pl.col("creators").list.first())
    return _gathered(credits.drop_nulls("name"), "name", "artist").with_columns(
        kind=pl.lit("album")
    )


def _document(row: Row) -> tantivy.Document:
    name, artist = row["name"], row["artist"] or ""
    title, by, song = words(name), _recurring_words(artist), song_title(name)
    title_key, by_key = "".join(title), "".join(by)
    song_key = title_key if song == name else "".join(words(song))
    main = row["creators"][0] if row["creators"] else artist
    main_key = "".join(_recurring_words(main))
    whole = {title_key, song_key, by_key + song_key, main_key + song_key, main_key + title_key}
    credited = {by_key + title_key} if by else set()
    if row["kind"] == "artist" and title[:1] == ["the"]:
        whole.add("".join(title[1:]))
    tags = [*row["tags"], *(row["genres"] or ())]
    shown = (row["kind"], name, artist, main, row["listeners"])

    document = tantivy.Document()
    names = " ".join((*title, *by, *_run_together(name), *_run_together(artist)))
    document.add_text(schema.NAMES, names if names.isascii() else _with_latin(names, name, artist))
    document.add_text(schema.TAGS, " ".join(w for tag in tags for w in _recurring_words(tag)))
    document.add_text(schema.ABOUT, " ".join(_recurring_words(row["about"] or "")))
    document.add_text(schema.WHOLE, " ".join(whole - credited))
    document.add_text(schema.CREDITED, " ".join(credited))
    document.add_text(schema.TOKENS, " ".join(_tokens(row)))
    document.add_unsigned(schema.TRACK, row["track"])
    document.add_float(schema.PRIOR, 2 ** row["weight"] - 2)
    document.add_bytes(schema.SHOWN, json.dumps(shown).encode())
    return document


def _run_together(name: str) -> Iterable[str]:
    """ "AC/DC" and "R.E.M." are also typed as "acdc" and "rem"."""
    parts = (_recurring_words(chunk) for chunk in name.split() if not chunk.isalnum())
    return ["".join(part) for part in parts if len(part) > 1]


def _with_latin(names: str, name: str, artist: str) -> str:
    """ "Кино" is also typed as "kino"."""
    return " ".join((names, *words(anyascii(f"{name} {artist}"))))


def _tokens(row: Row) -> Iterator[str]:
    yield schema.kind_token(row["kind"])
    yield row["cells"]
    if row["popular"]:
        yield schema.POPULAR
    if row["kind"] != "track":
        return
    yield schema.id_token(row["track_id"])
    yield from map(_artist_token, {*row["creators"], row["artist"]} - {None})
    yield from map(_tag_token, row["tags"])
    if row["year"] is not None:
        yield schema.year_token(row["year"])
    if row["top"]:
        yield schema.TOP_TRACK_BY_ARTIST
