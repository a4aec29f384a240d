"""Reads MusicBrainz artists as JSON: the dump's one a line, or an answer of the web service.

A table of MusicBrainz artists is an entity table like any other.
"""

import json
from collections.abc import Iterator
from typing import IO, Any

from itemrec_assets.knowledge.dates import partial_date
from itemrec_assets.knowledge.statements import Record, Statements
from itemrec_assets.project.errors import ItemrecError

type Json = dict[str, Any]

RELATIONS = {"member of band": "member_of", "recording contract": "released_on"}
NAMED = {"begin-area": "comes_from", "area": "based_in"}


def read_artists(file: IO[str], path: str, source: str, into: Statements) -> None:
    try:
        for artist in _artists(file):
            _read_artist(artist, into.record(artist["id"], source), into)
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError) as error:
        raise ItemrecError(
            f"{path} does not hold MusicBrainz artists ({type(error).__name__}: {error}). Give "
            "JSON objects with `id` and `name`, or save entities and edges as CSV."
        ) from None


def _artists(file: IO[str]) -> Iterator[Json]:
    first = file.readline()
    one_a_line = first.rstrip().endswith("}")
    for text in (first, *file) if one_a_line else (first + file.read(),):
        if text.strip():
            value = json.loads(text)
            yield from value if isinstance(value, list) else value.get("artists", [value])


def _read_artist(artist: Json, record: Record, into: Statements) -> None:
    life = artist.get("life-span") or {}
    told = [
        ("name", artist["name"]),
        ("kind", "artist"),
        ("kind", artist.get("type")),
        ("description", artist.get("disambiguation")),
        ("country", artist.get("country")),
        ("began", life.get("begin")),
        ("ended", life.get("end")),
    ]
    for attribute, value in told:
        if value and not record.tell(attribute, value):
            into.unread[record.source, attribute] += 1
    for key, relation in NAMED.items():
        if area := artist.get(key):
            into.relate_to_name(record, relation, area["name"])
    for genre in artist.get("genres") or ():
        into.relate_to_name(record, "has_genre", genre["name"])
    for link in artist.get("relations") or ():
        _read_relation(link, record, into)


def _read_relation(link: Json, record: Record, into: Statements) -> None:
    other = link.get("artist") or link.get("label")
    if not other or link["type"] not in RELATIONS:
        into.unread[record.source, link["type"]] += 1
        return
    ends = record.id, into.mention(other["id"], other["name"], record.source)
    subject, object = reversed(ends) if link.get("direction") == "backward" else ends
    began, ended = (partial_date(link.get(key) or "") for key in ("begin", "end"))
    into.relate(subject, RELATIONS[link["type"]], object, began, ended)
