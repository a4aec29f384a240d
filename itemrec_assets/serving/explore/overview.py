"""What the page needs before anything is asked: what this version has, and places to begin."""

from dataclasses import dataclass

import numpy as np

from itemrec_assets.serving.arrays import NONE, Numbers, best_first
from itemrec_assets.serving.catalogue import Catalogue, Hit
from itemrec_assets.serving.explore.tags import telling_tags
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.scan import descending

TRACKS, ARTISTS, TAGS = 10, 12, 1000


@dataclass
class Overview:
    version: str
    synthetic: bool
    tracks: int
    listened: bool
    playback: bool
    """Some tracks have audio files."""
    popular: list[Hit]
    artists: list[str]
    tags: list[str]
    """Those that tell most first, and then the commonest."""


def overview(model: Model) -> Overview:
    catalogue, tracks = model.catalogue, np.flatnonzero(model.music)
    popular = Lineup(catalogue, (1, 0)).fill(descending(tracks, model.popularity[tracks]), TRACKS)
    tags = best_first(np.diff(catalogue.tags.tracks.offsets), TAGS)
    if stored := model.exhibits.map:
        tags = np.append(telling_tags(catalogue.tags, stored)[0], tags)
    return Overview(
        version=model.version,
        synthetic=model.manifest.get("synthetic", False),
        tracks=int(model.available.sum()),
        listened=catalogue.listened,
        playback=model.exhibits.audio is not None,
        popular=popular.hits(),
        artists=catalogue.artists.names.take(artists_by_fame(catalogue, tracks)[:ARTISTS]),
        tags=list(dict.fromkeys(catalogue.tags.names.take(tags))),
    )


def artists_by_fame(catalogue: Catalogue, tracks: Numbers) -> Numbers:
    """The main artists of these tracks, by the listeners that the tracks bring them."""
    tracks = tracks[catalogue.artist_of[tracks] != NONE]
    fame = np.bincount(catalogue.artist_of[tracks], catalogue.listeners[tracks] + 1)
    return np.argsort(-fame, kind="stable")[: np.count_nonzero(fame)]
