"""The talk's knowledge panel: what the graph and the embeddings know of one name."""

import sqlite3
from dataclasses import dataclass

import numpy as np

from itemrec_assets.project.names import song_title
from itemrec_assets.serving.arrays import Numbers
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.graph.database import spellings
from itemrec_assets.serving.graph.playlists import tracks_held_by
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.resolve import SHOWN, Ambiguous, Candidate, NotFound, resolve
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import PROBES, descending
from itemrec_assets.serving.similar import similar_artists, similar_tracks

HEADINGS = {  # a relation's heading on its subject's panel, and on its object's
    "member_of": ("member of", "members"),
    "performed": ("performed", "by"),
    "wrote": ("wrote", "writers"),
    "produced": ("produced", "producers"),
    "track_of": ("appears on", "tracks"),
    "released_on": ("labels", "released"),
    "has_genre": ("genres", "in this genre"),
    "comes_from": ("origin", "from here"),
    "based_in": ("origin", "from here"),
    "part_of": ("part of", "includes"),
    "won": ("awards", "winners"),
}
NAMESAKES = """
    SELECT id FROM entities WHERE key = :key AND id != :id AND kind NOT IN ('track', 'album')
    AND :id GLOB 'artist:*' ORDER BY id"""
MOST_NAMES = 50
LEADS_TO_SONGS = (
    "member of",
    "wrote",
    "produced",
    "released",
    "in this genre",
    "from here",
    "winners",
)


@dataclass
class Album:
    id: str
    name: str
    date: str | None


@dataclass
class Doubt:
    """A name that was not settled. `knowledge.settle` takes the candidates' ids."""

    name: str
    kind: str
    problem: str
    candidates: list[str]


@dataclass
class Panel:
    id: str
    kind: str
    name: str
    description: str | None
    began: str | None
    ended: str | None
    members: list[str]
    origin: list[str]
    labels: list[str]
    awards: list[str]
    genres: list[str]
    related: dict[str, list[str]]
    """Every other relation, by its heading."""
    top_songs: list[Hit]
    albums: list[Album]
    listeners_also_like: list[Hit]
    sources: str
    namesakes: list[str]
    """The ids of others of this name, whose facts are not shown here."""


def about(model: Model, name: str, n: int) -> Panel:
    entity = _entity(model, name)
    neighbours = _neighbours(model, entity["id"])
    tracks = _songs(model, entity["id"], neighbours)
    best = descending(tracks, model.popularity[tracks])
    own = entity["id"].startswith("artist:") or entity["kind"] == "album"
    songs = Lineup(model.catalogue, (0, 0) if own else Rules().caps).fill(best, n).hits()
    albums = [row for row in neighbours.pop("performed", []) if row["kind"] == "album"]
    albums = [row for row in albums if _available(model, row["id"])]
    neighbours.pop("tracks", None)
    names = {heading: _first_names(model, rows) for heading, rows in neighbours.items()}
    return Panel(
        **{
            field: entity[field]
            for field in ("id", "kind", "name", "description", "began", "ended")
        },
        members=names.pop("members", []),
        labels=names.pop("labels", []),
        awards=names.pop("awards", []),
        genres=names.pop("genres", []),
        origin=names.pop("origin", []) or list(filter(None, [entity["country"]])),
        related={heading: shown for heading, shown in names.items() if shown},
        top_songs=songs,
        albums=[
            Album(a["id"], a["name"], a["began"])
            for a in sorted(albums, key=lambda a: a["began"] or "?")
        ],
        listeners_also_like=_also_liked(model, entity, tracks, n),
        sources=entity["sources"],
        namesakes=[
            id for (id,) in model.graph.rows(NAMESAKES, {"key": entity["key"], "id": entity["id"]})
        ],
    )


def unsettled(model: Model) -> list[Doubt]:
    """Those of the catalogue first."""
    rows = model.graph.rows("SELECT name, kind, problem, candidates FROM unsettled ORDER BY rowid")
    return [Doubt(name, kind, problem, ids.split("\n")) for name, kind, problem, ids in rows]


def _entity(model: Model, name: str) -> sqlite3.Row:
    """An id; else the catalogue's artist; else what the graph has by that name; else a track."""
    name = name.encode(errors="replace").decode()
    keys = spellings(name.removeprefix("artist:"))
    for id in (name, f"track:{name}", *(f"artist:{key}" for key in keys)):
        if row := _by_id(model, id):
            return row
    rows = model.graph.rows(
        "SELECT * FROM entities WHERE key IN (?, ?, ?) ORDER BY kind, id", spellings(name)
    )
    things = [row for row in rows if row["kind"] != "track" and _available(model, row["id"])]
    if not things:
        try:
            kind, number = resolve(model, name, ["track", "artist"])
        except NotFound:
            if not (things := [row for row in rows if row["kind"] == "track"]):
                raise
        else:
            catalogue = model.catalogue
            if kind == "artist":
                return _entity(model, catalogue.artists.names[number])
            if row := _by_id(model, f"track:{catalogue.describe(number).track_id}"):
                return row
            raise NotFound(f"{name!r} has been withdrawn.")
    if len(things) > 1:
        candidates = [Candidate(row["id"], _label(model, row)) for row in things[:SHOWN]]
        raise Ambiguous(f"{name!r} could be any of {len(things)}. Give one of these:", candidates)
    return things[0]


def _first_names(model: Model, entities: list[sqlite3.Row]) -> list[str]:
    names: dict[str, None] = {}
    for entity in entities:
        if len(names) < MOST_NAMES and _available(model, entity["id"]):
            name = entity["name"]
            names[song_title(name) if entity["kind"] == "track" else name] = None
    return list(names)


def _by_id(model: Model, id: str) -> sqlite3.Row | None:
    rows = model.graph.rows("SELECT * FROM entities WHERE id = ?", [id])
    return rows[0] if rows and _available(model, id) else None


def _label(model: Model, entity: sqlite3.Row) -> str:
    by = [row["name"] for row in _neighbours(model, entity["id"]).get("by", [])]
    return ", ".join(filter(None, [entity["kind"], *by[:1], entity["country"], entity["began"]]))


def _available(model: Model, id: str) -> bool:
    """A withdrawn track is never named, nor is an album of nothing else."""
    if id.startswith("track:"):
        return bool(model.available[model.catalogue.tracks([id.removeprefix("track:")])].any())
    return not id.startswith("album:") or bool(
        model.available[tracks_held_by(model, [id])[0]].any()
    )


def _neighbours(model: Model, id: str) -> dict[str, list[sqlite3.Row]]:
    """The entities one step away, by heading. An artist's own tracks come from the catalogue."""
    rows = model.graph.rows(
        """SELECT * FROM (
            SELECT e.relation, 0 AS incoming, x.id, x.kind, x.name, x.began
            FROM edges e JOIN entities x ON x.id = e.object
            WHERE e.subject = :id AND NOT (e.relation = 'performed' AND x.kind = 'track')
            UNION ALL
            SELECT e.relation, 1, x.id, x.kind, x.name, x.began
            FROM edges e JOIN entities x ON x.id = e.subject WHERE e.object = :id
        ) ORDER BY relation = 'based_in', id NOT GLOB 'artist:*', name""",
        {"id": id},
    )
    found: dict[str, list[sqlite3.Row]] = {}
    for row in rows:
        words = row["relation"].replace("_", " ")
        heading = HEADINGS.get(row["relation"], (words, f"{words} (inverse)"))[row["incoming"]]
        found.setdefault(heading, []).append(row)
    return found


def _songs(model: Model, id: str, neighbours: dict[str, list[sqlite3.Row]]) -> Numbers:
    """Its own tracks. A drummer, a label or a town has those of whatever it is linked to."""
    [tracks] = tracks_held_by(model, [id])
    if not len(tracks):
        holders = [row["id"] for heading in LEADS_TO_SONGS for row in neighbours.get(heading, ())]
        tracks = np.unique(np.concatenate([tracks, *tracks_held_by(model, holders)]))
    return tracks[model.available[tracks]]


def _also_liked(model: Model, entity: sqlite3.Row, tracks: Numbers, n: int) -> list[Hit]:
    if entity["id"].startswith("artist:"):
        if (artist := model.catalogue.artists.number(entity["name"])) is not None:
            return similar_artists(model, artist, n, "served", Rules())
    elif len(tracks) and entity["kind"] in ("track", "album"):
        seed = int(tracks[model.popularity[tracks].argmax()])
        return similar_tracks(model, seed, n, "served", Rules(per_artist=1), PROBES)
    return []
