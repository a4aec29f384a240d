"""Questions that any published catalogue can answer, and how each interface spells them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.explore.examples import examples
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.recommender import Recommender

type Fields = dict[str, Any]
"""As Python and HTTP name them."""
POSITIONAL = ("seed", "text", "name")


class Seed(NamedTuple):
    hit: Hit
    artist: str
    listed: list[str]
    """The ids in its served list."""
    form: Fields
    """One of the graph's short forms, if it has any facts."""


class Query(NamedTuple):
    name: str
    fields: Callable[[Seed], Fields]
    view: str | None = None
    shown: Callable[[Fields], Fields] = dict
    """The fields of the view's URL."""

    def command(self, fields: Fields) -> list[str]:
        options = [
            f"--{name.replace('_', '-')}={each}"
            for name, value in fields.items()
            if name not in POSITIONAL
            for each in np.atleast_1d(value)
        ]
        return [self.name, *options, "--", *(fields[name] for name in POSITIONAL if name in fields)]


QUERIES = {
    "similar": Query(
        "similar", lambda s: {"seed": s.hit.track_id}, "track", lambda f: {"id": f["seed"]}
    ),
    "similar by sound": Query(
        "similar",
        lambda s: {"seed": s.hit.track_id, "similarity": "audio"},
        "track",
        lambda f: {"id": f["seed"], "tab": "audio"},
    ),
    "similar artists": Query("similar", lambda s: {"seed": s.artist}),
    "radio": Query("radio", lambda s: {"like": [s.hit.track_id, s.artist]}, "radio"),
    "for-user": Query("for-user", lambda s: {"history": s.listed}),
    "search": Query("search", lambda s: {"text": s.hit.label}, "search"),
    "search with a taste": Query(
        "search", lambda s: {"text": s.hit.label.split()[-1], "like": s.listed[:1]}
    ),
    "suggest": Query("suggest", lambda s: {"text": s.hit.label[:6]}),
    "about": Query("about", lambda s: {"name": s.artist}, "about"),
    "playlist": Query(
        "playlist",
        lambda s: s.form,
        "playlist",
        lambda f: dict(zip(("form", "value"), *f.items(), strict=True)),
    ),
}


def questions(query: Query, music: Recommender, count: int) -> list[Fields]:
    """From random played tracks. Empty if the catalogue lacks the audio or the facts."""
    model = music.model()
    usable = (model.catalogue.listeners > 0) & (model.catalogue.artist_of >= 0)
    if query is QUERIES["similar by sound"]:
        usable &= model.audio.known if model.audio else False
    forms = [{form.name: value} for form in examples(model) for value in form.values] or [{}]
    tracks = np.random.default_rng(0).permutation(np.flatnonzero(usable))[:count].tolist()
    seeds = (_seed(model, track, forms[place % len(forms)]) for place, track in enumerate(tracks))
    return list(filter(None, map(query.fields, seeds)))


def _seed(model: Model, track: int, form: Fields) -> Seed:
    catalogue, (listed, scores) = model.catalogue, model.served(track)
    artist = f"artist:{catalogue.artists.names[catalogue.artist_of[track]]}"
    ids = [hit.track_id for hit in catalogue.hits(listed, scores)]
    return Seed(catalogue.describe(track), artist, ids, form)
