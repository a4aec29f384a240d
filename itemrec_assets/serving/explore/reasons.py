"""What a seed and each of its neighbours have in common.

A reason is a fact about the pair. It does not say how much that fact moved the score.
"""

from dataclasses import dataclass

import numpy as np

from itemrec_assets.project.directions import unit
from itemrec_assets.serving.arrays import NONE, Numbers
from itemrec_assets.serving.catalogue import Hit, Named
from itemrec_assets.serving.explore.tags import groups_of, tags_of
from itemrec_assets.serving.model import Model

MOST_TAGS = 3


@dataclass
class Reason:
    kind: str
    """catalogue, together, fact, tags or vectors."""
    text: str


@dataclass
class Explained:
    track: Hit
    reasons: list[Reason]


def explain(model: Model, seed: int, hits: list[Hit]) -> list[Explained]:
    catalogue = model.catalogue
    tracks = catalogue.tracks(hit.track_id for hit in hits)
    artists = _shared(catalogue.artists, groups_of(catalogue.artists, seed), tracks)
    tags = _shared(catalogue.tags, tags_of(model, seed), tracks)
    with_seed = f" with {catalogue.describe(seed).artist}:"  # which goes without saying here
    explained = []
    for hit, track in zip(hits, tracks.tolist(), strict=True):
        reasons = [
            Reason(kind, text)
            for kind, text in (
                ("catalogue", _credit(model, seed, track, artists[track])),
                ("together", _together(model, seed, track)),
                ("fact", hit.reason and hit.reason.replace(with_seed, ":", 1)),
                ("tags", _tagged(tags[track])),
            )
            if text
        ]
        explained.append(Explained(hit, reasons or [_closeness(model, seed, track)]))
    return explained


def _shared(named: Named, numbers: Numbers, tracks: Numbers) -> dict[int, list[str]]:
    """For each track, the names of those of these artists or tags that it has."""
    shared: dict[int, list[str]] = {track: [] for track in tracks.tolist()}
    for number in numbers.tolist():
        for track in tracks[np.isin(tracks, named.tracks[number])].tolist():
            shared[track].append(named.names[number])
    return shared


def _credit(model: Model, seed: int, track: int, artists: list[str]) -> str | None:
    albums, mains = model.catalogue.album_of, model.catalogue.artist_of
    if mains[seed] == mains[track] != NONE:
        # Albums are numbered by name, and many artists have a "Greatest Hits".
        return "same album" if albums[seed] == albums[track] != NONE else "same artist"
    return f"both credit {artists[0]}" if artists else None


def _together(model: Model, seed: int, track: int) -> str | None:
    together = model.exhibits.together
    count = together.count(seed, track) if together else 0
    return f"heard close together {count:,} times" if count else None


def _tagged(tags: list[str]) -> str | None:
    return f"both tagged {', '.join(tags[:MOST_TAGS])}" if tags else None


def _closeness(model: Model, seed: int, track: int) -> Reason:
    cosine = unit(model.vectors[seed]) @ unit(model.vectors[track])
    return Reason("vectors", f"their vectors have a cosine of {cosine:.2f}")
