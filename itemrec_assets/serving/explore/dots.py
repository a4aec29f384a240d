"""The map as the page draws it: a dot for each track, with its artist and one telling tag."""

from dataclasses import dataclass

import numpy as np

from itemrec_assets.serving.arrays import NONE
from itemrec_assets.serving.explore.exhibits import Map
from itemrec_assets.serving.explore.overview import artists_by_fame
from itemrec_assets.serving.explore.tags import telling_tags
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.resolve import NotFound, name_of, resolve_available, tracks_of

SIDE = 20_000  # places are sent as whole numbers, from 0 to this


@dataclass
class Dots:
    """The first five lists have an entry a dot, most listened first."""

    ids: list[str]
    x: list[int]
    y: list[int]
    artist: list[int]
    """A place in `artists`, or -1."""
    tag: list[int]
    """A place in `tags`, or -1."""
    artists: list[str]
    """Best known first."""
    tags: list[str]


@dataclass
class Found:
    name: str
    ids: list[str]
    """Not places among the dots, since the page's dots may be those of an earlier version."""


def dots(model: Model) -> Dots:
    stored, catalogue = _map(model), model.catalogue
    shown = np.flatnonzero(model.available[stored.tracks])
    tracks, places = stored.tracks[shown], stored.in_unit_square()[shown]
    artists = artists_by_fame(catalogue, tracks)
    rank_of = np.full(len(catalogue.artists) + 1, NONE)  # the last is NONE's own
    rank_of[artists] = np.arange(len(artists))
    tags, tag_of = telling_tags(catalogue.tags, stored)
    return Dots(
        ids=stored.ids.take(shown),
        x=np.round(places.real * SIDE).astype(int).tolist(),
        y=np.round(places.imag * SIDE).astype(int).tolist(),
        artist=rank_of[catalogue.artist_of[tracks]].tolist(),
        tag=tag_of[shown].tolist(),
        artists=catalogue.artists.names.take(artists),
        tags=catalogue.tags.names.take(tags),
    )


def find(model: Model, name: str) -> Found:
    """What the map has of a track, an artist or a tag."""
    stored, subject = _map(model), resolve_available(model, name, ["track", "artist", "tag"])
    among = model.available[stored.tracks] & np.isin(stored.tracks, tracks_of(model, subject))
    return Found(name_of(model, subject), stored.ids.take(np.flatnonzero(among)))


def _map(model: Model) -> Map:
    if (stored := model.exhibits.map) is None or not len(stored.tracks):
        raise NotFound(f"Version {model.version} has no map. Run `itemrec run` to draw one.")
    return stored
