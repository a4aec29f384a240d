"""The map as the page draws it: a dot for each track, with its artist and one telling tag."""

from dataclasses import dataclass

import numpy as np

from itemrec_assets.serving.arrays import NONE, Numbers, best_first
from itemrec_assets.serving.explore.exhibits import Map, Places
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.resolve import NotFound, name_of, resolve, tracks_of

SIDE = 20_000  # places are sent as whole numbers, from 0 to this
COLOURS = 12
CANDIDATE_TAGS = 100
REGIONS = 16  # a side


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
    tags: list[str]


@dataclass
class Found:
    name: str
    dots: list[int]


def dots(model: Model) -> Dots:
    stored, catalogue = _map(model), model.catalogue
    shown = np.flatnonzero(model.available[stored.tracks])
    tracks, places = stored.tracks[shown], _fitted(stored.places)[shown]
    mains = catalogue.artist_of[tracks]
    artists = np.unique(mains[mains != NONE])
    tags, tag_of = _telling_tags(model, tracks, places)
    return Dots(
        ids=stored.ids.take(shown),
        x=np.round(places.real * SIDE).astype(int).tolist(),
        y=np.round(places.imag * SIDE).astype(int).tolist(),
        artist=np.where(mains == NONE, NONE, artists.searchsorted(mains)).tolist(),
        tag=tag_of.tolist(),
        artists=catalogue.artists.names.take(artists),
        tags=catalogue.tags.names.take(tags),
    )


def find(model: Model, name: str) -> Found:
    """The dots of a track, an artist or a tag."""
    tracks, subject = _map(model).tracks, resolve(model, name, ["track", "artist", "tag"])
    if subject.kind == "track" and not model.available[subject.number]:
        raise NotFound(f"{name!r} has been withdrawn.")
    among = np.isin(tracks[model.available[tracks]], tracks_of(model, subject))
    return Found(name_of(model, subject), np.flatnonzero(among).tolist())


def _map(model: Model) -> Map:
    if (stored := model.exhibits.map) is None or not len(stored.tracks):
        raise NotFound(f"Version {model.version} has no map. Run `itemrec run` to draw one.")
    return stored


def _fitted(places: Places) -> Places:
    """Into the unit square, in proportion."""
    places = places - complex(places.real.min(), places.imag.min())
    return places / (max(places.real.max(), places.imag.max()) or 1)


def _telling_tags(model: Model, tracks: Numbers, places: Places) -> tuple[Numbers, Numbers]:
    """The few tags that best tell the map's regions apart, and each track's place among them.

    "favourite" may be the commonest tag, but it is as common in one region as in another.
    """
    groups = model.catalogue.tags.tracks
    if not len(groups):
        return np.zeros(0, int), np.full(len(tracks), NONE)
    common = best_first(np.diff(groups.offsets), CANDIDATE_TAGS)
    has = np.array([np.isin(tracks, groups[tag]) for tag in common.tolist()])
    column, row = (
        (part * (REGIONS - 1)).round().astype(int) for part in (places.real, places.imag)
    )
    worth = has * _lifts(has, column * REGIONS + row)
    chosen: list[int] = []
    best, tag_of = np.zeros(len(tracks), np.float32), np.full(len(tracks), NONE)
    while len(chosen) < COLOURS and (gains := (worth - best).clip(0).sum(axis=1)).any():
        chosen.append(int(gains.argmax()))
        tag_of[worth[chosen[-1]] > best] = len(chosen) - 1
        best = np.maximum(best, worth[chosen[-1]])
    for place, tag in enumerate(chosen):  # a track far from its tag's region still has the tag
        tag_of[(tag_of == NONE) & has[tag]] = place
    return common[chosen], tag_of


def _lifts(has: np.ndarray, regions: Numbers) -> np.ndarray:
    """Tags x tracks: how much likelier a tagged track is to have the tag there than anywhere."""
    tagged = np.bincount(regions, has.any(axis=0), REGIONS**2)
    counts = np.array([np.bincount(regions[row], minlength=REGIONS**2) for row in has])
    local, overall = counts / tagged.clip(1), counts.sum(axis=1) / max(1, tagged.sum())
    return (local - overall[:, None]).astype(np.float32)[:, regions]
