"""More like this: for a track, and for an artist."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from itemrec_assets.project.similarity import Function, similarity
from itemrec_assets.serving.arrays import NONE, Floats, Mask, Numbers
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.lineup import Lineup, Ranking
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import descending, scan

Similarity = Literal["served", Function]

TOP_UP_PROBE = 1000  # a served list that the rules have thinned needs only a few more tracks


def similar_tracks(
    model: Model, seed: int, n: int, by: Similarity, rules: Rules, probes: Sequence[int]
) -> list[Hit]:
    seeds = np.array([seed])
    allowed = rules.allowed(model, seeds)
    if by == "served":
        ranking = _served(model, seed, allowed, probes)
    else:
        # Cells group by direction, and know nothing of the lengths that the other two reward.
        ranking = _by_vector(model, seed, by, allowed, probes if by == "cosine" else ())
    return Lineup(model.catalogue, rules.caps, barred=seeds).fill(ranking, n).hits()


def similar_artists(model: Model, artist: int, n: int, by: Similarity, rules: Rules) -> list[Hit]:
    """Each artist appears once, as their most listened track that the rules allow."""
    catalogue = model.catalogue
    own = catalogue.artists.tracks[artist]
    allowed = rules.allowed(model, own)
    lengths = np.sqrt(np.einsum("ij,ij->i", model.artist_vectors, model.artist_vectors))
    products = model.artist_vectors @ model.artist_vectors[artist]
    scores = similarity("limited" if by == "served" else by, products, lengths[artist], lengths)

    def ranking() -> Ranking:
        others = np.delete(np.arange(len(scores)), artist)
        for artists, best in descending(others, scores[others]):
            for other, score in zip(artists.tolist(), best, strict=True):
                tracks = catalogue.artists.tracks[other]
                tracks = tracks[allowed[tracks] & (catalogue.artist_of[tracks] == other)][:1]
                yield tracks, np.full(len(tracks), score)

    return Lineup(catalogue, rules.caps, barred=own).fill(ranking(), n).hits()


def _served(model: Model, seed: int, allowed: Mask, probes: Sequence[int]) -> Ranking:
    """The ranker's list, and after it the nearest vectors, at scores below the list's last."""
    listed = model.list_tracks[seed] != NONE
    tracks, scores = model.list_tracks[seed][listed], model.list_scores[seed][listed]
    kept = allowed[tracks]
    yield tracks[kept], scores[kept]
    last = scores[-1] if len(scores) else 1.0
    probes = (TOP_UP_PROBE, *probes) if probes else ()
    for tracks, cosines in _by_vector(model, seed, "cosine", allowed, probes):
        yield tracks, last - abs(last) * (1 - cosines) / 2


def _by_vector(
    model: Model, seed: int, function: Function, allowed: Mask, probes: Sequence[int]
) -> Ranking:
    vector, length = model.vectors[seed], model.lengths[seed]

    def score(tracks: Numbers) -> Floats:
        if not length:  # nothing is known of the seed, so the best guess is what most people like
            return model.popularity[tracks] - 1
        return similarity(function, model.products(tracks, vector), length, model.lengths[tracks])

    return scan(model, vector, score, allowed, probes if length else ())
