"""Radio: arithmetic on embeddings, as in "Michael Jackson + Prince - Lady Gaga"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from itemrec_assets.project.directions import unit
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.arrays import Floats, Mask, Numbers
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.resolve import Subject, direction_of, name_of, resolve, tracks_of
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import scan

Terms = str | Sequence[str] | Mapping[str, float]
"""Tracks, artists and tags, with weights as a mapping or written as "Prince^2"."""

NUMBER = re.compile(r"-?\d*\.?\d+")
EXPLORE = 0.25
MAX_WEIGHT = 1000
FAMILIAR = 0.4  # the cosine that the most popular track gains, with the dial at 0
CHANCE = 0.5  # the most that a track gains by luck, with the dial at 1
DRIFT = 0.15  # the pull of the last tracks played, beside the recipe's 1
DRIFT_TRACKS = 5
SMOOTH = 0.5  # the worth of following on from the track before, beside fitting the station
CHOICES = 20  # the next track is one of the best so many


class Term(NamedTuple):
    subject: Subject
    weight: float
    direction: Floats


@dataclass(frozen=True)
class Station:
    """All of a station's state. The caller keeps it, so the same station gives the same list."""

    like: Terms
    dislike: Terms
    played: Sequence[str]
    explore: float
    shuffle: int


def radio(model: Model, station: Station, n: int, rules: Rules, probes: Sequence[int]) -> list[Hit]:
    if not 0 <= station.explore <= 1:
        raise ItemrecError(f"explore runs from 0 (familiar) to 1, but is {station.explore}.")
    likes, dislikes = _terms(model, station.like), _terms(model, station.dislike)
    played = model.catalogue.tracks(station.played)
    direction = _recipe(model, likes, dislikes)
    if len(played):
        recent = unit(model.directions(played[-DRIFT_TRACKS:]).sum(axis=0))
        direction = unit(direction + DRIFT * recent)

    def score(tracks: Numbers) -> Floats:
        return (
            model.cosines(tracks, direction)
            + FAMILIAR * (1 - station.explore) * model.popularity[tracks]
            + CHANCE * station.explore**2 * _luck(tracks, station.shuffle)
        )

    seeds = np.array([tracks_of(model, term.subject)[0] for term in likes])
    allowed = _allowed(model, rules, seeds, dislikes)
    thumbed = [term.subject.number for term in likes + dislikes if term.subject.kind == "track"]
    barred = np.append(played, thumbed).astype(np.int64)
    pool, lineup = (Lineup(model.catalogue, rules.caps, barred, played) for _ in range(2))
    ranking = partial(scan, model.cells, direction, score, allowed, probes, _around(model, seeds))
    pool.fill(ranking(), n + CHOICES)
    _walk(model, pool, lineup, model.directions(played[-1:])[0] if len(played) else direction, n)
    # The walk stops short only where the caps rule out all of its choices.
    lineup.fill(ranking(), n)
    return _explained(model, lineup, likes)


def taste(model: Model, like: Terms) -> tuple[Floats, Numbers]:
    """The direction of what is liked, and each term's most listened track."""
    likes = _terms(model, like)
    seeds = np.concatenate([tracks_of(model, term.subject)[:1] for term in likes])
    return _recipe(model, likes, []), seeds


def _terms(model: Model, terms: Terms) -> list[Term]:
    if isinstance(terms, Mapping):
        weighted = list(terms.items())
    else:
        weighted = [_split(model, text) for text in ([terms] if isinstance(terms, str) else terms)]
    found = []
    for text, weight in weighted:
        if not (1 / MAX_WEIGHT <= weight <= MAX_WEIGHT):
            limits = f"from {1 / MAX_WEIGHT} to {MAX_WEIGHT}"
            raise ItemrecError(f"The weight of {text!r} must be {limits}, but is {weight}.")
        subject = resolve(model, text, ["track", "artist", "tag"])
        found.append(Term(subject, float(weight), direction_of(model, subject)))
    return found


def _split(model: Model, text: str) -> tuple[str, float]:
    name, _, weight = text.rpartition("^")
    if name and NUMBER.fullmatch(weight) and model.catalogue.ids.get(text) is None:
        return name, float(weight)
    return text, 1.0


def _recipe(model: Model, likes: list[Term], dislikes: list[Term]) -> Floats:
    if not likes:
        raise ItemrecError("A station needs something to like: a track, an artist or a tag.")
    if both := {term.subject for term in likes} & {term.subject for term in dislikes}:
        raise ItemrecError(f"{name_of(model, min(both))!r} is both liked and disliked. Drop one.")
    liked, disliked = (sum(term.weight for term in terms) for terms in (likes, dislikes))
    # However many dislikes there are, together they weigh less than the likes. Otherwise the
    # station would play whatever is furthest from them, liked or not.
    scale = liked / (liked + disliked)
    parts = [term.weight * term.direction for term in likes]
    parts += [-scale * term.weight * term.direction for term in dislikes]
    return unit(np.array(parts).sum(axis=0))


def _allowed(model: Model, rules: Rules, seeds: Numbers, dislikes: list[Term]) -> Mask:
    """A disliked artist is never played. A disliked tag only steers, since tags overlap."""
    allowed = rules.allowed(model, seeds).copy()
    for term in dislikes:
        if term.subject.kind == "artist":
            allowed[tracks_of(model, term.subject)] = False
    return allowed


def _around(model: Model, seeds: Numbers) -> Numbers:
    """Tracks that may score well from outside the nearest cells: by fame, or by one like alone."""
    return np.concatenate([model.catalogue.famous, *(model.served(seed)[0] for seed in seeds)])


def _luck(tracks: Numbers, shuffle: int) -> Floats:
    """From 0 to 1: a hash, so that a track's luck does not depend on its rivals."""
    mixed = (tracks.astype(np.uint32) + 1) * np.uint32(0x9E3779B1)
    mixed ^= np.uint32(shuffle * 0xC2B2AE35 % 2**32)
    mixed = (mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)
    return (mixed >> 8).astype(np.float32) / 2**24


def _walk(model: Model, pool: Lineup, lineup: Lineup, previous: Floats, n: int) -> None:
    """Moves tracks from the pool to the lineup, each a short step from the one before."""
    tracks, scores = np.array(pool.tracks, np.int64), np.array(pool.scores)
    directions = model.directions(tracks)
    left = list(range(len(tracks)))
    while left and len(lineup) < n:
        choices = np.array(left[:CHOICES])
        worth = scores[choices] + SMOOTH * (directions[choices] @ previous)
        for choice in choices[np.argsort(-worth, kind="stable")].tolist():
            if lineup.append(int(tracks[choice]), scores[choice]):
                left.remove(choice)
                previous = directions[choice]
                break
        else:
            return


def _explained(model: Model, lineup: Lineup, likes: list[Term]) -> list[Hit]:
    hits = lineup.hits()
    likes = [t for t in likes if t.subject.kind != "track" or model.available[t.subject.number]]
    if not (hits and likes):
        return hits
    closeness = model.vectors[lineup.tracks] @ np.array([term.direction for term in likes]).T
    nearest = closeness.argmax(axis=1).tolist()
    subjects = {place: likes[place].subject for place in nearest}
    names = {place: name_of(model, subject) for place, subject in subjects.items()}
    ids = {
        place: model.catalogue.describe(number).track_id
        for place, (kind, number) in subjects.items()
        if kind == "track"
    }
    for hit, place, best in zip(hits, nearest, closeness.max(axis=1), strict=True):
        if best > 0:
            hit.reason, hit.because = f"closest to {names[place]}", ids.get(place)
    return hits
