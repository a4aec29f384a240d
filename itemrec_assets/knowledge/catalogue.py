"""The catalogue's part of the graph: its tracks, artists and albums, and who performed what."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from itemrec_assets.knowledge.graph import EDGES, ENTITIES, conform
from itemrec_assets.project.names import name_key, song_title

SOURCE = "catalogue"
COLUMNS = ["track_id", "title", "creators", "album", "release_date"]


def title_key(title: str) -> str:
    return name_key(song_title(title))


def spelt(names: pl.Series, spell: Callable[[str], str]) -> pl.Series:
    """Spells each distinct name once."""
    distinct = names.cast(pl.String).drop_nulls().unique()
    keys = pl.Series([spell(name) for name in distinct], dtype=pl.String)
    return names.cast(pl.String).replace_strict(distinct, keys, default=None)


class CatalogueGraph:
    """Ids are `track:ID`, `artist:NAME` and `album:ARTIST/NAME`, with names as `name_key`."""

    def __init__(self, catalogue: pl.DataFrame) -> None:
        day = pl.col("release_date").cast(pl.String)
        tracks = catalogue.select(COLUMNS).with_columns(
            track="track:" + pl.col("track_id"),
            # The catalogue turns a year alone into its first day.
            began=day.str.strip_suffix("-01-01"),
        )
        main = spelt(tracks["creators"].list.first(), name_key).fill_null("")
        self.tracks = tracks.with_columns(
            album_id="album:" + main + "/" + spelt(tracks["album"], name_key),
            main="artist:" + main.replace("", None),
        )

    @cached_property
    def credits(self) -> pl.DataFrame:
        """The tracks again, once for each `artist` in the credit, who is called `name`."""
        rows = self.tracks.explode("creators").drop_nulls("creators").rename({"creators": "name"})
        return rows.with_columns(artist="artist:" + spelt(rows["name"], name_key))

    def entities(self) -> pl.DataFrame:
        tracks = self.tracks.select(
            "began", id="track", kind=pl.lit("track"), name=pl.coalesce("title", "track_id")
        )
        artists = self.credits.group_by(id="artist").agg(
            kind=pl.lit("artist"), name=pl.col("name").mode().min()
        )
        albums = self.tracks.drop_nulls("album_id").group_by(id="album_id").agg(
            pl.col("began").min(), kind=pl.lit("album"), name=pl.col("album").min()
        )  # fmt: skip
        rows = pl.concat([tracks, artists, albums], how="diagonal")
        return conform(rows.with_columns(sources=pl.lit(SOURCE)), ENTITIES)

    def edges(self) -> pl.DataFrame:
        parts = (
            self.credits.select(subject="artist", relation=pl.lit("performed"), object="track"),
            self.tracks.select(subject="main", relation=pl.lit("performed"), object="album_id"),
            self.tracks.select(subject="track", relation=pl.lit("track_of"), object="album_id"),
        )
        return conform(pl.concat(parts).drop_nulls().unique(), EDGES)
