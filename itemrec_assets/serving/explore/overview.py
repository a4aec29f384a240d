"""What the page needs before anything is asked: what this version has, and places to begin."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from itemrec_assets.serving.arrays import NONE, best_first
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.graph.forms import FORMS
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.scan import descending

TRACKS, ARTISTS, TAGS, EXAMPLES = 10, 12, 18, 4
EXAMPLES_FROM = 300  # tracks
ROLE_OF_FORM = {
    "member": "member",
    "written_by": "writer",
    "produced_by": "producer",
    "label": "label",
    "genre": "genre",
    "origin": "place",
}


@dataclass
class PlaylistForm:
    name: str
    takes: str
    help: str
    examples: list[str]


@dataclass
class Overview:
    version: str
    synthetic: bool
    tracks: int
    listened: bool
    """Not so where a music folder was published with no log."""
    playback: bool
    """Some tracks have audio files."""
    popular: list[Hit]
    artists: list[str]
    tags: list[str]
    forms: list[PlaylistForm]


def overview(model: Model) -> Overview:
    catalogue = model.catalogue
    tracks = np.flatnonzero(model.music)
    popular = Lineup(catalogue, (1, 0)).fill(descending(tracks, model.popularity[tracks]), TRACKS)
    credited = tracks[catalogue.artist_of[tracks] != NONE]
    listeners = np.bincount(catalogue.artist_of[credited], catalogue.listeners[credited] + 1)
    artists = best_first(listeners, ARTISTS)
    facts = _common_facts(model)
    return Overview(
        version=model.version,
        synthetic=model.manifest.get("synthetic", False),
        tracks=int(model.available.sum()),
        listened=bool(catalogue.listeners.any()),
        playback=model.exhibits.audio is not None,
        popular=popular.hits(),
        artists=catalogue.artists.names.take(artists[listeners[artists] > 0]),
        tags=catalogue.tags.names.take(best_first(np.diff(catalogue.tags.tracks.offsets), TAGS)),
        forms=[
            PlaylistForm(name, form.takes, form.help, facts.get(ROLE_OF_FORM.get(name), []))
            for name, form in FORMS.items()
        ],
    )


def _common_facts(model: Model) -> dict[str | None, list[str]]:
    """For each role, the names that the most listened tracks have most often."""
    known = np.flatnonzero(model.music & (np.diff(model.facts.offsets) > 0))
    tracks = known[best_first(model.popularity[known], EXAMPLES_FROM)].tolist()
    counts = Counter(fact for track in tracks for fact in model.facts[track].tolist())
    names: dict[str | None, list[str]] = {}
    for fact, _ in counts.most_common():
        role, _, name = model.fact_names[fact].partition(":")
        names.setdefault(role, []).append(name)
    return {role: list(dict.fromkeys(some))[:EXAMPLES] for role, some in names.items()}
