"""A document for each track, artist and album: what the index knows of it, field by field."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl
from anyascii import anyascii
from numpy.typing import NDArray

from itemrec_assets.knowledge.catalogue import spelt, title_key
from itemrec_assets.project.names import name_key, words
from itemrec_assets.serving.search import schema
from itemrec_assets.serving.search.schema import Kind

POPULARITY_WEIGHT = 0.4
"""The most listened track scores this share above an unplayed one that matches as well."""
KIND_WEIGHT: dict[Kind, float] = {"artist": 1.05, "track": 1.0, "album": 0.7}
"""A title track comes before its album, and an artist before their own tracks."""
TOP_TRACKS = 3
BATCH = 100_000

type Cells = Mapping[str, NDArray[np.integer]]
"""For each embedding's name, tracks x the cells that a track is in; -1 for none."""


def documents(tracks: pl.DataFrame, artists: pl.DataFrame, cells: Cells) -> Iterator[str]:
    """Each as JSON. The most popular first, so that a query for popular documents stops early.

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
    for batch in table.iter_slices(BATCH):
        yield from _fields(batch).select(pl.struct(pl.all()).struct.json_encode()).to_series()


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


def _fields(rows: pl.DataFrame) -> pl.DataFrame:
    artist = pl.col("artist").fill_null("")
    rows = rows.with_columns(artist, main=pl.col("creators").list.first().fill_null(artist))
    tags = rows["tags"].list.concat(rows["genres"].fill_null([]))
    shown = pl.struct("kind", "name", "artist", "main", "listeners").struct.json_encode()
    fields: dict[str, pl.Expr | pl.Series] = {
        schema.NAMES: _spaced(spelt(rows["name"], _spellings), spelt(rows["artist"], _spellings)),
        schema.TAGS: _each_spelt(tags, _plain),
        schema.ABOUT: spelt(rows["about"], _plain),
        **_whole_names(rows),
        schema.TOKENS: _tokens(rows),
        schema.TRACK: pl.col("track"),
        schema.PRIOR: 2 ** pl.col("weight") - 2,
        schema.SHOWN: shown.str.encode("base64"),
    }
    return rows.select(**fields).with_columns(pl.col(pl.String).fill_null(""))


def _whole_names(rows: pl.DataFrame) -> dict[str, pl.Expr]:
    title, song = pl.lit(spelt(rows["name"], name_key)), pl.lit(spelt(rows["name"], title_key))
    by, main = pl.lit(spelt(rows["artist"], name_key)), pl.lit(spelt(rows["main"], name_key))
    bands = rows.select(pl.when(kind="artist").then("name")).to_series()
    credited = pl.when(by != "").then(by + title)
    whole = (title, song, by + song, main + song, main + title, pl.lit(spelt(bands, _after_the)))
    return {
        schema.WHOLE: _spaced(*(pl.when(key.ne_missing(credited)).then(key) for key in whole)),
        schema.CREDITED: credited,
    }


def _tokens(rows: pl.DataFrame) -> pl.Expr:
    years = {year: schema.year_token(year) for year in rows["year"].drop_nulls().unique()}
    of_a_track = _spaced(
        spelt(rows["track_id"], schema.id_token),
        spelt(rows["artist"].replace("", None), schema.artist_token),
        _each_spelt(rows["creators"], schema.artist_token),
        _each_spelt(rows["tags"], schema.tag_token),
        pl.col("year").replace_strict(years, default=None, return_dtype=pl.String),
        pl.when("top").then(pl.lit(schema.TOP_TRACK_BY_ARTIST)),
    )
    return _spaced(
        pl.col("kind").replace_strict({kind: schema.kind_token(kind) for kind in KIND_WEIGHT}),
        pl.col("cells"),
        pl.when("popular").then(pl.lit(schema.POPULAR)),
        pl.when(kind="track").then(of_a_track),
    )


def _spaced(*parts: pl.Expr | pl.Series) -> pl.Expr:
    return pl.concat_str(parts, separator=" ", ignore_nulls=True)


def _each_spelt(lists: pl.Series, spell: Callable[[str], str]) -> pl.Series:
    names = lists.explode().drop_nulls().unique()
    each = pl.element().replace_strict(names, spelt(names, spell), default=None)
    return lists.list.eval(each).cast(pl.List(pl.String)).list.join(" ")


def _plain(text: str) -> str:
    return " ".join(words(text))


def _spellings(name: str) -> str:
    """Its words. "AC/DC" and "R.E.M." are also typed as "acdc" and "rem", and "Кино" as "kino"."""
    found = words(name)
    found += [name_key(chunk) for chunk in name.split() if _runs_together(chunk)]
    plain = " ".join(found)
    return plain if plain.isascii() else f"{plain} {_plain(anyascii(name))}"


def _runs_together(chunk: str) -> bool:
    return not chunk.isalnum() and len(words(chunk)) > 1


def _after_the(name: str) -> str:
    first, *rest = words(name) or [""]
    return "".join(rest) if first == "the" else ""
