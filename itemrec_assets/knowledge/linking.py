"""Decides which entity each record is: by the user's word, else by id, else by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

import polars as pl

from itemrec_assets.knowledge.catalogue import CatalogueGraph, spelt, title_key
from itemrec_assets.knowledge.dates import year_of
from itemrec_assets.knowledge.evidence import Profile
from itemrec_assets.knowledge.namesakes import Namesakes, Thing, same_by_id
from itemrec_assets.knowledge.statements import Record, Statements
from itemrec_assets.knowledge.vocabulary import ARTISTS
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.names import name_key

WORKS = ("track", "album")
MOST_NAMESAKES = 12
"""More things of one name are not compared pair by pair."""
_SPOTIFY = re.compile(r"^(?:spotify:track:|https?://open\.spotify\.com/track/)")


class Link(NamedTuple):
    source_id: str
    entity: str
    how: str


class Unsettled(NamedTuple):
    name: str
    kind: str
    problem: str
    candidates: list[str]
    in_catalogue: bool


class Linker:
    """Leaves `links` and `unsettled`. A song links to each of its versions in the catalogue."""

    def __init__(
        self, statements: Statements, catalogue: CatalogueGraph, settle: Mapping[str, str]
    ) -> None:
        self.links: list[Link] = []
        self.unsettled: list[Unsettled] = []
        self._records, self._catalogue, self._settle = statements.records, catalogue, settle
        self._entities: dict[str, list[str]] = defaultdict(list)
        self._performers = _performers(statements)
        self._works: dict[str, list[Record]] = defaultdict(list)
        for work, performers in self._performers.items():
            for performer in performers:
                self._works[performer].append(self._records[work])
        self._releases = {
            artist: [year for work in works if (year := year_of(work.began))]
            for artist, works in self._works.items()
        }
        self._track_ids = {_SPOTIFY.sub("", id): id for id in catalogue.tracks["track_id"]}
        self._names = dict(catalogue.credits.select("name", "artist").unique().iter_rows())
        years = catalogue.credits.group_by("artist").agg(pl.col("release_date").dt.year().max())
        self._last_release: dict[str, int | None] = dict(years.iter_rows())

    def link(self) -> None:
        by_name: dict[tuple[str, str], list[Thing]] = defaultdict(list)
        works = []
        for thing in same_by_id(self._records, self._equal_ids()):
            kind = thing[0].kind or "other"
            if fixed := self._fixed(thing):
                self._join(thing, *fixed)
                if not fixed[0].startswith("artist:"):
                    continue
                by_name["artist", fixed[0]].append(thing)
            elif kind == "other" or any(self._settle.get(record.id) == "" for record in thing):
                self._join(thing, thing[0].id, "id")
            elif kind in WORKS:
                works.append(thing)
            elif kind in ARTISTS:
                by_name["artist", self._artist_named(thing[0])].append(thing)
            else:
                by_name[kind, f"{kind}:{name_key(thing[0].plain_name)}"].append(thing)
        titles = self._titles(key for (_, key), things in by_name.items() if len(things) > 1)
        for (kind, key), things in by_name.items():
            self._link_namesakes(kind, key, things, titles[key])
        self._link_works(works)

    def _equal_ids(self) -> Iterable[tuple[str, str]]:
        for id, target in self._settle.items():
            if id not in self._records:
                raise ItemrecError(
                    f"knowledge.settle names {id!r}, which is in no knowledge file. Use an id that "
                    "`itemrec about --unsettled` lists."
                )
            if target in self._records and not self._in_catalogue(self._records[id], target):
                yield id, target
        for record in self._records.values():
            yield from ((record.id, other) for other in record.same_as)

    def _in_catalogue(self, record: Record, target: str) -> str | None:
        if record.kind in ARTISTS:
            artist = f"artist:{name_key(target)}"
            return artist if artist in self._last_release else None
        return self._track(target) if record.kind == "track" else None

    def _track(self, id: str) -> str | None:
        known = self._track_ids.get(_SPOTIFY.sub("", id))
        return None if known is None else f"track:{known}"

    def _fixed(self, thing: Thing) -> tuple[str, str] | None:
        """The catalogue's entity that the user or an id makes this thing, and which did."""
        for record in thing:
            if (target := self._settle.get(record.id)) == "":
                return None
            if target and (entity := self._in_catalogue(record, target)):
                return entity, "settled"
            if target and target not in self._records:
                raise ItemrecError(
                    f"knowledge.settle makes {record.id!r} {target!r}, which is no {record.kind} "
                    "in the catalogue and no id in a knowledge file. Check its spelling."
                )
        return next(((entity, "id") for entity in map(self._by_id, thing) if entity), None)

    def _by_id(self, record: Record) -> str | None:
        # One that is known only by its id has it for a name, and its kind is a mere inference.
        bare = record.id.endswith(record.name)
        tracks = (*record.same_as, record.id) if bare or record.kind == "track" else record.same_as
        if track := next(filter(None, map(self._track, tracks)), None):
            return track
        artists = record.same_as if bare else (*record.same_as, record.id)
        known = [self._names[id] for id in artists if id in self._names]
        return known[0] if known and record.kind in ARTISTS else None

    def _artist_named(self, record: Record) -> str:
        """The catalogue's id for the name, give or take a "The"; else one to meet namesakes by."""
        bare = name_key(re.sub(r"(?i)^the\s+|,\s+the$", "", record.plain_name))
        keys = (name_key(record.name), name_key(record.plain_name), f"the{bare}", bare)
        ids = [f"artist:{key}" for key in keys]
        return next((id for id in ids if id in self._last_release), ids[-1])

    def _titles(self, artists: Iterable[str]) -> dict[str, set[str]]:
        titles: dict[str, set[str]] = defaultdict(set)
        rows = self._catalogue.credits.filter(pl.col("artist").is_in(list(artists)))
        for artist, *names in rows.select("artist", "title", "album").iter_rows():
            titles[artist].update(title_key(name) for name in names if name)
        return titles

    def _link_namesakes(self, kind: str, key: str, things: list[Thing], titles: set[str]) -> None:
        namesakes = Namesakes(things, self._releases)
        things = namesakes.merged() if len(things) <= MOST_NAMESAKES else things
        problem = self._problem(namesakes, things) if len(things) > 1 else None
        chosen: list[Thing] = []
        how = "name"
        if key in self._last_release:
            chosen, how = self._choose(key, things, titles)
            year = self._last_release[key]
            listed = Profile("artist", None, None, frozenset(), [year] if year else [])
            if chosen and how == "name" and (clash := namesakes.conflict_with(chosen[0], listed)):
                chosen, problem = [], f"the catalogue disagrees: {clash}"
        elif kind != "artist" and len(things) == 1:
            chosen = things  # the one place, label, genre or award of its name has that for an id
        for thing in things:
            self._join(thing, key if thing in chosen else thing[0].id, how)
        if problem and how != "settled":
            self._report(kind, problem, things, key in self._last_release, chosen)

    def _choose(self, key: str, things: list[Thing], titles: set[str]) -> tuple[list[Thing], str]:
        """Which of the things is the catalogue's artist, if anything tells."""
        if fixed := [thing for thing in things if any(self._entities.get(r.id) for r in thing)]:
            settled = any(record.id in self._settle for thing in fixed for record in thing)
            return fixed, "settled" if settled else "name"
        if len(things) == 1:
            return things, "name"
        shared = [
            len({title_key(w.plain_name) for r in thing for w in self._works[r.id]} & titles)
            for thing in things
        ]
        # Namesakes may share a title or two by chance, or by covering the same song.
        best, second = sorted(shared, reverse=True)[:2]
        if best > 3 * second:
            return [things[shared.index(best)]], "works"
        return [], "name"

    def _problem(self, namesakes: Namesakes, things: list[Thing]) -> str:
        for one, other in combinations(things[:MOST_NAMESAKES], 2):
            if one[0].source != other[0].source and (reason := namesakes.conflict(one, other)):
                return f"{one[0].source} and {other[0].source} disagree: {reason}"
        return f"the name fits {len(things)} entities"

    def _link_works(self, works: list[Thing]) -> None:
        if not works:
            return
        wanted = {title_key(thing[0].plain_name) for thing in works}
        listed = {kind: self._listed(kind, wanted) for kind in WORKS}
        claims: dict[tuple[str, str], list[Thing]] = defaultdict(list)
        for thing in works:
            kind = thing[0].kind or ""
            found = listed[kind].get(title_key(thing[0].plain_name), {})
            performers = {id for record in thing for id in self._performers.get(record.id, ())}
            artists = {entity for id in performers for entity in self._entities[id] or [id]}
            if not artists and len(found) > 1:
                self._report(kind, f"the name fits {kind}s of {len(found)} artists", [thing], True)
                found = {}
            entities = {e for by, some in found.items() if by in (artists or found) for e in some}
            for entity in sorted(entities):
                claims[entity, thing[0].source].append(thing)
        for (entity, _), things in claims.items():
            # One title is one song, but an artist may give several albums the same name.
            if len(things) > 1 and entity.startswith("album:"):
                self._report("album", f"the name fits {len(things)} entities", things, True)
                continue
            for thing in things:
                self._join(thing, entity, "name", again=True)
        for thing in works:
            self._join(thing, thing[0].id, "id")

    def _listed(self, kind: str, wanted: set[str]) -> dict[str, dict[str, list[str]]]:
        """The catalogue's tracks or albums with those titles, by title and then by artist."""
        name, id = ("title", "track") if kind == "track" else ("album", "album_id")
        rows = self._catalogue.credits.select(name, "artist", id).drop_nulls().unique()
        rows = rows.with_columns(spelt(rows[name], title_key).alias(name))
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for title, artist, entity in rows.filter(pl.col(name).is_in(wanted)).iter_rows():
            found[title][artist].append(entity)
        return found

    def _join(self, thing: Thing, entity: str, how: str, again: bool = False) -> None:
        """The first word on a record stands, unless it is to be several entities."""
        for record in thing:
            if again or not self._entities[record.id]:
                self._entities[record.id].append(entity)
                if entity != record.id:
                    self.links.append(Link(record.id, entity, how))

    def _report(
        self,
        kind: str,
        problem: str,
        things: list[Thing],
        listed: bool,
        chosen: Iterable[Thing] = (),
    ) -> None:
        for thing in chosen:
            problem += f". The catalogue's is taken to be {thing[0].id}"
        ids = [record.id for thing in things for record in thing]
        self.unsettled.append(Unsettled(things[0][0].plain_name, kind, problem, ids, listed))


def _performers(statements: Statements) -> dict[str, set[str]]:
    """Who performed each work. A track with nobody of its own has those of its albums."""
    own: dict[str, set[str]] = defaultdict(set)
    for edge in statements.edges:
        if edge.relation == "performed":
            own[edge.object].add(edge.subject)
    inherited: dict[str, set[str]] = defaultdict(set)
    for edge in statements.edges:
        if edge.relation == "track_of" and edge.subject not in own:
            inherited[edge.subject] |= own.get(edge.object, set())
    return {**inherited, **own}
