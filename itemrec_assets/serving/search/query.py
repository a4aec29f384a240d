"""One query over text, fields and taste. Tokens retrieve; text, vectors and popularity score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import numpy as np
from tantivy import Query

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.arrays import Floats, Mask, Numbers
from itemrec_assets.serving.by_sound import File, hear
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.lineup import Lineup, Ranking
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.radio import Terms, taste
from itemrec_assets.serving.resolve import name_of, resolve
from itemrec_assets.serving.rules import Rules, year_range
from itemrec_assets.serving.scan import descending
from itemrec_assets.serving.search import schema
from itemrec_assets.serving.search.index import Hits, Match, loosened
from itemrec_assets.serving.search.schema import Kind
from itemrec_assets.serving.search.taste import Taste, Wanted
from itemrec_assets.serving.search.text import Reading, any_token, restricted, term

YEARS = range(1000, 2200)


@dataclass(frozen=True)
class Search:
    text: str
    like: Terms = ()
    kind: Kind = "track"
    top: bool = False
    """Only each artist's few most listened tracks."""
    audio_file: File | None = None
    """In place of `like`: a sound to lean to."""


@dataclass
class Suggestion:
    kind: Kind
    name: str
    artist: str | None
    ask: str
    """What to give to `similar`, `radio` or `about` to get exactly this one."""
    score: float


def search(model: Model, query: Search, n: int, rules: Rules, exact: bool = False) -> list[Hit]:
    """An artist or an album is shown by its most listened track that the rules allow."""
    if query.kind not in get_args(Kind):
        raise ItemrecError(f"There is no kind {query.kind!r}. Choose track, artist or album.")
    finder = _Finder(model, query, rules, exact)
    # Whoever types a name wants all that has it, so caps apply unasked only to a taste.
    if not (query.like or query.audio_file) or query.kind != "track" or finder.names_an_artist():
        rules = replace(rules, per_artist=rules.per_artist or 0, per_album=rules.per_album or 0)
    hits = Lineup(model.catalogue, rules.caps).fill(finder.ranking(n), n).hits()
    for hit, track in zip(hits, model.catalogue.tracks(h.track_id for h in hits), strict=True):
        hit.reason = finder.stands_for.get(int(track))
    return hits


def suggest(model: Model, text: str, n: int) -> list[Suggestion]:
    """Tracks, artists and albums together, for a box that searches as one types."""
    wanted = n
    while True:
        wanted = 2 * wanted + 4
        matches = model.index.find(text, None, wanted, enough=1)
        found: dict[object, Suggestion] = {}
        for match in matches:
            if (track := _shown_by(model, match, model.available)) is None:
                continue
            ask = _ask(model, match, track)
            key = model.catalogue.song_of[track] if match.kind == "track" else ask
            score = round(match.score, 6)
            found.setdefault(
                key, Suggestion(match.kind, match.name, match.artist or None, ask, score)
            )
        if len(found) >= n or len(matches) < wanted:
            return list(found.values())[:n]


def _ask(model: Model, match: Match, track: int) -> str:
    if match.kind == "track":
        return model.catalogue.describe(track).track_id
    return (
        f"artist:{match.name}"
        if match.kind == "artist"
        else schema.album_id(match.artist, match.name)
    )


def _shown_by(model: Model, match: Match, allowed: Mask) -> int | None:
    catalogue = model.catalogue
    if allowed[match.track]:
        return match.track
    if match.kind == "album":
        tracks: Numbers = np.flatnonzero(catalogue.album_of == catalogue.album_of[match.track])
        tracks = tracks[catalogue.artist_of[tracks] == catalogue.artist_of[match.track]]
    elif match.kind == "artist" and (artist := catalogue.artists.number(match.name)) is not None:
        tracks = catalogue.artists.tracks[artist]
    else:
        return None
    tracks = tracks[allowed[tracks]]
    return int(tracks[catalogue.listeners[tracks].argmax()]) if len(tracks) else None


class _Finder:
    def __init__(self, model: Model, query: Search, rules: Rules, exact: bool) -> None:
        self._model, self._kind, self._exact = model, query.kind, exact
        self._top = query.top and query.kind == "track"
        self._text = model.index.text(query.text, finished=bool(query.like or query.audio_file))
        self._taste = _taste_of(model, query)
        if self._taste:
            self._allowed = rules.allowed(model, self._taste.seeds if query.like else None)
            if self._taste.audio:
                self._allowed = self._allowed & self._taste.audio.known
        else:
            self._allowed = rules.allowed(model)
            if rules.podcasts is None:  # an episode can be looked up, like anything else
                self._allowed = self._allowed | replace(rules, podcasts=True).allowed(model)
        fields = list(_field_filters(model, rules, query.top)) if query.kind == "track" else []
        # Only a track has fields, so any of them settles the kind.
        self._filters = fields or [term(schema.TOKENS, schema.kind_token(query.kind))]
        if not (self._text.words or self._taste or fields):
            raise ItemrecError("There is nothing to search for. Give text, a taste or a filter.")
        self.stands_for: dict[int, str] = {}

    def names_an_artist(self) -> bool:
        names = (self._text.typed, f"the {self._text.typed}")
        artists = self._model.catalogue.artists
        return bool(self._text.words) and any(artists.number(name) is not None for name in names)

    def ranking(self, n: int) -> Ranking:
        """Reads deeper only if the rules thin out what it has read."""
        limit = 2 * n + 10
        reading, hits = loosened(partial(self._retrieve, limit=limit), n, not self._taste)
        yield from self._ranked(hits)
        while len(hits.tracks) >= limit:
            limit = 8 * len(hits.tracks)
            yield from self._ranked(hits := self._best_by_text(reading, limit))

    def _retrieve(self, reading: Reading, limit: int) -> Hits:
        index, text = self._model.index, self._text
        if self._exact:
            return self._best_by_text(reading, len(index))
        if self._taste is None:
            return index.best(text, reading, self._filters, limit)
        query = text.query(reading)
        if self._top:  # which the rules know nothing of
            query = restricted(query, [term(schema.TOKENS, schema.TOP_TRACK_BY_ARTIST)])
        named = text.whole_name(reading)
        return self._taste.retrieve(Wanted(self._kind, query, named, self._filters, self._allowed))

    def _best_by_text(self, reading: Reading, limit: int) -> Hits:
        hits = self._model.index.hits(restricted(self._text.query(reading), self._filters), limit)
        return self._taste.scored(hits) if self._taste else hits

    def _ranked(self, hits: Hits) -> Ranking:
        if self._kind != "track":
            return self._stand_ins(hits)
        kept = self._allowed[hits.tracks]
        return descending(hits.tracks[kept], hits.scores[kept])

    def _stand_ins(self, hits: Hits) -> Iterator[tuple[Numbers, Floats]]:
        for place in np.argsort(-hits.scores, kind="stable").tolist():
            match = self._model.index.match(hits, place, self._text)
            if (track := _shown_by(self._model, match, self._allowed)) is not None:
                self.stands_for.setdefault(track, f"{match.kind}: {match.name}")
                yield np.array([track]), hits.scores[place : place + 1]


def _taste_of(model: Model, query: Search) -> Taste | None:
    if query.like and query.audio_file:
        raise ItemrecError("Give either a taste or an audio file to lean to, not both.")
    if query.audio_file:
        return Taste(model, hear(model, query.audio_file), np.zeros(0, np.int32), model.audio)
    return Taste(model, *taste(model, query.like)) if query.like else None


def _field_filters(model: Model, rules: Rules, top: bool) -> Iterator[Query]:
    """The rules' filters as tokens, so that the index skips what the rules would throw out."""
    if rules.artists:
        artists = (resolve(model, a, ["artist"]) for a in rules.artists)
        yield any_token(schema.artist_token(name_of(model, artist)) for artist in artists)
    if rules.tags:
        yield any_token(schema.tag_token(tag.removeprefix("tag:")) for tag in rules.tags)
    if rules.year is not None:
        first, last = year_range(str(rules.year))
        years = range(max(first, YEARS.start), min(last + 1, YEARS.stop))
        yield any_token(map(schema.year_token, years))
    if top:
        yield term(schema.TOKENS, schema.TOP_TRACK_BY_ARTIST)
