"""Retrieves by tokens the matches of a text that are likely to suit a taste."""

import numpy as np
from tantivy import Query

from itemrec_assets.serving.arrays import Floats, Numbers
from itemrec_assets.serving.cells import Cells
from itemrec_assets.serving.search import schema
from itemrec_assets.serving.search.index import Hits, SearchIndex
from itemrec_assets.serving.search.text import any_of, any_token, restricted, term

CANDIDATES = 1500
"""About so many matches from the nearest cells are scored by their vectors."""
FEW = 3
"""Up to so many times CANDIDATES, it is quicker to score every match."""
SAMPLE = 500


def near_taste(
    index: SearchIndex, query: Query, named: Query, embedding: str, cells: Cells, direction: Floats
) -> Hits:
    """The popular matches, those that are `named` in full, and those in the nearest cells.

    The popular ones double as a sample, which tells how many cells will hold enough matches: few
    when the text and the taste go together, and many when they do not.
    """
    sample = index.hits(restricted(query, [term(schema.TOKENS, schema.POPULAR)]), SAMPLE, True)
    matches = sample.count * max(1, len(index) / schema.POPULAR_DOCUMENTS)
    if matches <= FEW * CANDIDATES or not len(sample.tracks):
        return index.hits(query, 4 * FEW * CANDIDATES)
    order = np.argsort(-(cells.centres @ direction))
    depths = np.sort(np.argsort(order)[cells.of_tracks[sample.tracks]].min(axis=1))
    depth = depths[int(len(depths) * CANDIDATES / matches)] + 1
    while True:
        nearest = any_token(schema.cell_token(embedding, cell) for cell in order[:depth].tolist())
        found = index.hits(restricted(query, [any_of([nearest, named])]), 4 * FEW * CANDIDATES)
        if len(found.tracks) >= CANDIDATES // 2 or depth >= len(order):
            return _united(sample, found)
        depth *= 2


def _united(one: Hits, other: Hits) -> Hits:
    """An artist and a track may share a number, but one query never finds both."""
    new: Numbers = np.flatnonzero(~np.isin(one.tracks, other.tracks))
    return Hits(
        np.append(other.tracks, one.tracks[new]),
        np.append(other.scores, one.scores[new]),
        other.addresses + [one.addresses[place] for place in new.tolist()],
        0,
    )
