"""More like this: for a track, and for an artist."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.similarity import Function, similarity
from itemrec_assets.serving.arrays import Floats, Mask, Numbers
from itemrec_assets.serving.by_sound import like_track
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.lineup import Lineup, Ranking
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import descending, scan

Similarity = Literal["served", "audio", Function]

HOPS = 3  # neighbours whose own lists may top up a served list
FADE = 0.99


def similar_tracks(
    model: Model, seed: int, n: int, by: Similarity, rules: Rules, probes: Sequence[int]
) -> list[Hit]:
    if by == "audio":
        return like_track(model, seed, n, rules, probes)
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
    if by == "audio":
        raise ItemrecError("The similarity audio is one of tracks. Name a track, not an artist.")
    catalogue = model.catalogue
    own = catalogue.artists.tracks[artist]
    allowed = rules.allowed(model, own)
    vectors, lengths = catalogue.artists.vectors, catalogue.artists.lengths
    products = vectors @ vectors[artist]
    scores = similarity("limited" if by == "served" else by, products, lengths[artist], lengths)

    def ranking() -> Ranking:
        others = np.arange(len(scores))
        if 2 * np.count_nonzero(allowed) < len(allowed):  # most artists would be tried in vain
            others = np.flatnonzero(np.bincount(catalogue.artist_of[allowed] + 1)[1:])
        others = others[others != artist]
        for artists, best in descending(others, scores[others]):
            for other, score in zip(artists.tolist(), best, strict=True):
                tracks = catalogue.artists.tracks[other]
                tracks = tracks[allowed[tracks] & (catalogue.artist_of[tracks] == other)][:1]
                yield tracks, np.full(len(tracks), score)

    return Lineup(catalogue, rules.caps, barred=own).fill(ranking(), n).hits()


def _served(model: Model, seed: int, allowed: Mask, probes: Sequence[int]) -> Ranking:
    """The ranker's list. Where the rules thin it out, more follow, at scores below its last."""
    listed, scores = model.served(seed)
    kept = allowed[listed]
    yield listed[kept], scores[kept]
    last = scores[-1] if len(scores) else 1.0
    # Mostly it is short for being full of one artist, and the lists of the others in it are not.
    artists = model.catalogue.artist_of
    for neighbour in listed[kept & (artists[listed] != artists[seed])][:HOPS].tolist():
        tracks, _ = model.served(neighbour)
        tracks = tracks[allowed[tracks]]
        scores = last * FADE ** np.arange(len(tracks) + 1)
        yield tracks, scores[1:]
        last = scores[-1]
    for tracks, cosines in _by_vector(model, seed, "cosine", allowed, probes):
        yield tracks, last * (1 + cosines) / 2


def _by_vector(
    model: Model, seed: int, function: Function, allowed: Mask, probes: Sequence[int]
) -> Ranking:
    vector, length = model.vectors[seed], model.lengths[seed]

    def score(tracks: Numbers) -> Floats:
        if not length:  # nothing is known of the seed, so the best guess is what most people like
            return model.popularity[tracks] - 1
        return similarity(function, model.products(tracks, vector), length, model.lengths[tracks])

    return scan(model.cells, vector, score, allowed, probes if length else ())
