"""Retrieves by tokens the matches of a text that are likely to suit a taste, and scores them."""

from typing import NamedTuple

import numpy as np
from tantivy import Query

from itemrec_assets.serving.arrays import NONE, Floats, Mask, Numbers, best_first
from itemrec_assets.serving.audio import AUDIO, Audio
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.search import schema
from itemrec_assets.serving.search.index import Hits
from itemrec_assets.serving.search.text import any_of, any_token, restricted, term

TASTE_WEIGHT = 2.0
"""The worth of a cosine of 1, beside a text score of 1 for matching every word."""
CANDIDATES = 5000
"""About so many matches from the nearest cells are scored by their vectors."""
FEW = 4
"""Up to so many times CANDIDATES, it is as quick to score every match."""
SAMPLE = 500
LEADERS = 150


class Wanted(NamedTuple):
    kind: schema.Kind
    text: Query
    named: Query
    """The documents whose whole name is the text, which may score well anywhere."""
    filters: list[Query]
    allowed: Mask


class Taste(NamedTuple):
    """A direction in the listening embedding, or in `audio`, with its own cells."""

    model: Model
    direction: Floats
    seeds: Numbers
    audio: Audio | None = None

    def scored(self, hits: Hits) -> Hits:
        cosines = (self.audio or self.model).cosines(hits.tracks, self.direction)
        return hits._replace(scores=hits.scores + TASTE_WEIGHT * cosines)

    def retrieve(self, wanted: Wanted) -> Hits:
        """The popular matches, those in the nearest cells, and more by the artists who then lead.

        The popular ones double as a sample, which tells how many cells will hold enough matches:
        few when the text and the taste go together, and many when they do not.
        """
        index = self.model.index
        popular = [term(schema.TOKENS, t) for t in (schema.POPULAR, schema.kind_token(wanted.kind))]
        sample = index.hits(restricted(wanted.text, popular), SAMPLE, count=True)
        tracks = sample.tracks[wanted.allowed[sample.tracks]]
        passing = len(tracks) / max(1, len(sample.tracks))
        matches = sample.total * passing / index.popular_share(wanted.kind)
        if matches <= FEW * CANDIDATES:
            return self.scored(self._matching(wanted, *self._in_any_cell()))
        found = self.scored(_united(self._in_cells(wanted, tracks, CANDIDATES / matches), sample))
        if wanted.kind != "track":
            return found
        return _united(found, self.scored(self._by_leaders(wanted, found)))

    def _in_cells(self, wanted: Wanted, sample: Numbers, share: float) -> Hits:
        cells, name = (self.audio or self.model).cells, AUDIO if self.audio else schema.LISTENING
        order = np.argsort(-(cells.centres @ self.direction))
        depths = np.sort(np.argsort(order)[cells.of_tracks[sample]].min(axis=1))
        depth = depths[int(len(depths) * share)] + 1
        while True:
            tokens = (schema.cell_token(name, cell) for cell in order[:depth].tolist())
            found = self._matching(wanted, any_of([any_token(tokens), wanted.named]))
            if len(found.tracks) >= CANDIDATES // 3 or depth >= len(order):
                return found
            depth *= 2

    def _in_any_cell(self) -> list[Query]:
        """Every track has a place by listening, but perhaps only a few by audio."""
        if not self.audio:
            return []
        cells = range(len(self.audio.cells.centres))
        return [any_token(schema.cell_token(AUDIO, cell) for cell in cells)]

    def _by_leaders(self, wanted: Wanted, found: Hits) -> Hits:
        """An artist's tracks lie close together, but the cells' borders run between them."""
        catalogue = self.model.catalogue
        scores = np.where(wanted.allowed[found.tracks], found.scores, -np.inf)
        leaders = np.append(self.seeds, found.tracks[best_first(scores, LEADERS)])
        artists = np.setdiff1d(catalogue.artist_of[leaders], NONE)
        names = catalogue.artists.names.take(artists)
        # They have few tracks, which the rules sift sooner than the filters would.
        return self._matching(
            wanted._replace(filters=[]), any_token(map(schema.artist_token, names))
        )

    def _matching(self, wanted: Wanted, *tokens: Query) -> Hits:
        query = restricted(wanted.text, [*wanted.filters, *tokens])
        return self.model.index.hits(query, 3 * FEW * CANDIDATES)


def _united(one: Hits, other: Hits) -> Hits:
    new = np.flatnonzero(~np.isin(other.tracks, one.tracks, kind="table"))
    return Hits(
        np.append(one.tracks, other.tracks[new]),
        np.append(one.scores, other.scores[new]),
        one.addresses + [other.addresses[place] for place in new.tolist()],
        0,
    )
