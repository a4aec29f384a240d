"""The index's fields and tokens, which the writer and the queries must spell alike."""

from typing import Literal

import tantivy

from itemrec_assets.project.names import name_key

Kind = Literal["track", "artist", "album"]

NAMES = "names"
"""The words of the name and of its artist."""
TAGS = "tags"
"""The words of tags and genres."""
ABOUT = "about"
"""The words of the album's name, the description and the graph's facts."""
WHOLE = "whole"
"""Whole names as single terms: the title, the song's title, and the artist with the latter."""
CREDITED = "credited"
"""The artist and the full title as a single term, which picks one version of a song."""
TOKENS = "tokens"
"""What retrieves and filters, and is not text: kind, id, artist, tag, year, popularity, cells."""
TRACK = "track"
"""The track's number; for an artist or an album, that of its most listened track."""
PRIOR = "prior"
"""Tantivy multiplies a text score by log2(2 + prior)."""
SHOWN = "shown"
"""JSON: what a match tells its caller."""

TOP_TRACK_BY_ARTIST = "top_track_by_artist"
POPULAR = "popular"
POPULAR_DOCUMENTS = 20_000
LISTENING = "listening"
"""The embedding that is learned from the log. Any other is a further name, with its own cells."""


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in (NAMES, TAGS, ABOUT, WHOLE, CREDITED, TOKENS):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="basic")
    builder.add_unsigned_field(TRACK, fast=True)
    builder.add_float_field(PRIOR, fast=True)
    builder.add_bytes_field(SHOWN, stored=True)
    return builder.build()


def kind_token(kind: Kind) -> str:
    return f"kind:{kind}"


def id_token(track_id: str) -> str:
    return "id:" + "".join(track_id.split())


def artist_token(name: str) -> str:
    return f"by:{name_key(name)}"


def tag_token(tag: str) -> str:
    return f"tag:{name_key(tag)}"


def year_token(year: int) -> str:
    return f"year:{year}"


def cell_token(embedding: str, cell: int) -> str:
    """The locality-sensitive hash of a vector: a learned cell of the named embedding."""
    return f"{embedding}:{cell}"


def album_id(artist: str, album: str) -> str:
    """As the graph has it."""
    return f"album:{name_key(artist)}/{name_key(album)}"
