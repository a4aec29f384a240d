"""Reads the index: ranked candidates for a name, and for any query built on its fields."""

import json
import os
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import tantivy
from numpy.typing import NDArray

from itemrec_assets.serving.search import schema
from itemrec_assets.serving.search.schema import Kind
from itemrec_assets.serving.search.text import WHOLE_BONUS, Reading, Text, any_of, restricted, term

WEAKEST_MATCH = 0.33
"""A partial match with a lower score is noise."""
POPULAR_FIRST = 3
"""Popular documents are worth a try of their own in an index so many times their number."""


class Match(NamedTuple):
    kind: Kind
    track: int
    """The track's number; for an artist or an album, that of its most listened track."""
    name: str
    artist: str
    """Empty for an artist."""
    listeners: int
    score: float
    exact: bool
    """The text is this name, up to case, accents and punctuation."""


class Hits(NamedTuple):
    """As the index gives them, the best come first, by text weighted by popularity."""

    tracks: NDArray[np.int64]
    scores: NDArray[np.floating]
    addresses: list[tantivy.DocAddress]
    total: int
    """How many documents matched, if they were counted."""


class SearchIndex:
    """Memory-mapped, and safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._searcher = _open(folder)
        self._shares: dict[Kind, float] = {}

    def __len__(self) -> int:
        return self._searcher.num_docs

    def find(
        self, text: str, kind: Kind | None = None, n: int = 10, enough: int | None = None
    ) -> list[Match]:
        """The best matches for a name, which may be unfinished or misspelt.

        Looser matches fill the list unless there are `enough` close ones, by default n.
        """
        typed = self.text(text)
        if not typed.words:
            return []
        filters = [term(schema.TOKENS, schema.kind_token(kind))] if kind else []
        _, hits = loosened(lambda reading: self.best(typed, reading, filters, n), enough or n)
        return [self.match(hits, place, typed) for place in range(len(hits.tracks))]

    def text(self, typed: str, finished: bool = False) -> Text:
        return Text(typed, self._searcher, finished)

    def popular_share(self, kind: Kind) -> float:
        """Of the documents of a kind, the share that have the token POPULAR. Never 0."""
        if kind not in self._shares:
            token = schema.kind_token(kind)
            popular = restricted(term(schema.TOKENS, token), [term(schema.TOKENS, schema.POPULAR)])
            every = self._searcher.doc_freq(schema.TOKENS, token)
            self._shares[kind] = max(1, self.hits(popular, 1, count=True).total) / max(1, every)
        return self._shares[kind]

    def best(self, text: Text, reading: Reading, filters: list[tantivy.Query], n: int) -> Hits:
        """Of a great many matches the popular ones win, so they are tried alone first."""
        query = text.query(reading)
        if text.is_broad and len(self) > POPULAR_FIRST * schema.POPULAR_DOCUMENTS:
            likely = any_of([term(schema.TOKENS, schema.POPULAR), text.whole_name(reading)])
            if len((hits := self.hits(restricted(query, [*filters, likely]), n)).tracks) == n:
                return hits
        return self.hits(restricted(query, filters), n)

    def hits(self, query: tantivy.Query, n: int, count: bool = False) -> Hits:
        limit = max(1, min(n, len(self)))
        result = self._searcher.search(query, limit, count, weight_by_field=schema.PRIOR)
        found = result.hits
        scores = np.fromiter(map(itemgetter(0), found), np.float32, len(found))
        del found[np.count_nonzero(scores >= WEAKEST_MATCH) :]
        addresses = list(map(itemgetter(1), found))
        numbers = self._searcher.fast_field_values(schema.TRACK, addresses)
        tracks = np.fromiter(numbers, np.int64, len(numbers))
        return Hits(tracks, scores[: len(tracks)], addresses, getattr(result, "count", 0) or 0)

    def match(self, hits: Hits, place: int, text: Text) -> Match:
        shown = self._searcher.doc(hits.addresses[place])[schema.SHOWN][0]
        kind, name, artist, main, listeners = json.loads(shown).values()
        track, score = int(hits.tracks[place]), float(hits.scores[place])
        return Match(kind, track, name, artist, listeners, score, text.is_name(name, artist, main))


def loosened(
    attempt: Callable[[Reading], Hits], n: int, by_name: bool = True
) -> tuple[Reading, Hits]:
    """The strictest reading that gives n hits or, `by_name`, finds what was evidently meant."""
    literal = attempt(Reading.LITERAL)
    named = by_name and literal.scores.max(initial=0) >= 1 + WHOLE_BONUS
    if named or len(literal.tracks) >= n:
        return Reading.LITERAL, literal
    if not len(literal.tracks) and len((mended := attempt(Reading.TYPOS)).tracks):
        return Reading.TYPOS, mended
    return Reading.PARTIAL, attempt(Reading.PARTIAL)


def _open(folder: Path) -> tantivy.Searcher:
    if os.access(folder, os.W_OK):
        return _searcher(folder)
    # Tantivy writes a lock file even to read, so show it the files from a folder of our own.
    with TemporaryDirectory() as links:
        for path in folder.absolute().iterdir():
            if path.suffix != ".lock":
                Path(links, path.name).symlink_to(path)
        return _searcher(Path(links))


def _searcher(folder: Path) -> tantivy.Searcher:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")  # the index never changes, so nothing need watch it
    return index.searcher()
