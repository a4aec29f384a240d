"""Reads the index: ranked candidates for a name, and for any query built on its fields."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import tantivy
from numpy.typing import NDArray

from itemrec_assets.serving.search import schema
from itemrec_assets.serving.search.schema import Kind
from itemrec_assets.serving.search.text import Reading, Text, restricted, term

WEAKEST_MATCH = 0.4
"""A partial match with a lower score is noise."""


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
    """Best first. A score is the text's, weighted by popularity."""

    rows: NDArray[np.int64]
    scores: NDArray[np.float32]
    addresses: list[tantivy.DocAddress]


class SearchIndex:
    """Memory-mapped, and safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._searcher = _open(folder)

    def find(self, text: str, kind: Kind | None = None, n: int = 10) -> list[Match]:
        """The best matches for a name, which may be unfinished or misspelt."""
        typed = self.text(text)
        filters = [term(schema.TOKENS, schema.kind_token(kind))] if kind else []
        matches: list[Match] = []
        for reading in Reading if typed.words and n > 0 else ():
            hits = self.hits(restricted(typed.query(reading), filters), n)
            matches = [self.match(hits, place, typed) for place in range(len(hits.rows))]
            if len(matches) == n or any(match.exact for match in matches):
                break
        return matches

    def text(self, typed: str) -> Text:
        return Text(typed, self._searcher)

    def hits(self, query: tantivy.Query, limit: int) -> Hits:
        limit = max(1, min(limit, self._searcher.num_docs))
        found = self._searcher.search(query, limit, count=False, weight_by_field=schema.PRIOR).hits
        scores = np.array([score for score, _ in found], np.float32)
        addresses = [address for _, address in found[: np.count_nonzero(scores >= WEAKEST_MATCH)]]
        rows = np.array(self._searcher.fast_field_values(schema.ROW, addresses), np.int64)
        return Hits(rows, scores[: len(rows)], addresses)

    def match(self, hits: Hits, place: int, text: Text) -> Match:
        shown: Sequence[bytes] = self._searcher.doc(hits.addresses[place])[schema.SHOWN]
        kind, track, name, artist, listeners = json.loads(shown[0])
        score = float(hits.scores[place])
        return Match(kind, track, name, artist, listeners, score, text.is_name(name, artist))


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
