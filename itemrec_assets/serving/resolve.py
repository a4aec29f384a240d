"""From what a person typed to the track, artist or tag that they meant."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

import numpy as np

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.markdown import CONTROL
from itemrec_assets.serving.arrays import Floats, Numbers, unit
from itemrec_assets.serving.model import Model

Kind = Literal["track", "artist", "tag"]
SHOWN = 8
SEARCHED = 50


class Subject(NamedTuple):
    kind: Kind
    number: int


class Candidate(NamedTuple):
    name: str
    """What to ask for to get exactly this one."""
    label: str


class Unresolved(ItemrecError):
    def __init__(self, message: str, candidates: Sequence[Candidate] = ()) -> None:
        lines = [f"  {each.name}  ({each.label})" for each in candidates]
        super().__init__("\n".join([message, *(CONTROL.sub(" ", line) for line in lines)]))
        self.message, self.candidates = message, list(candidates)


class NotFound(Unresolved):
    """Its candidates are near matches."""


class Ambiguous(Unresolved):
    """Its candidates all have the name."""


def resolve(model: Model, text: str, kinds: Sequence[Kind]) -> Subject:
    """An id comes first, then an exact name. A prefix such as `artist:` settles the kind."""
    if "track" in kinds and (track := model.catalogue.ids.get(text)) is not None:
        return Subject("track", track)
    prefix, _, rest = text.partition(":")
    if len(kinds) > 1 and rest and prefix in kinds:
        return resolve(model, rest.strip(), [kind for kind in kinds if kind == prefix])
    subjects = _named(model, text, kinds)
    if len(subjects) == 1:
        return subjects[0]
    if subjects:
        message = f"{text!r} could be any of {len(subjects)}. Add the artist, or give one of these:"
        raise Ambiguous(message, [_candidate(model, each) for each in subjects[:SHOWN]])
    if list(kinds) == ["tag"] and not len(model.catalogue.tags):
        raise NotFound("The catalogue has no tags. Name a table of them in catalogue.tags.")
    near = [_candidate(model, each) for each in _near(model, text, kinds)[:SHOWN]]
    advice = "Did you mean one of these?" if near else "Check its spelling."
    raise NotFound(f"No {' or '.join(kinds)} is called {text!r}. {advice}", near)


def tracks_of(model: Model, subject: Subject) -> Numbers:
    """Most listened first."""
    if subject.kind == "track":
        return np.array([subject.number])
    return model.catalogue.named(subject.kind).tracks[subject.number]


def direction_of(model: Model, subject: Subject) -> Floats:
    vectors = (
        model.vectors if subject.kind == "track" else model.catalogue.named(subject.kind).vectors
    )
    return unit(vectors[subject.number])


def name_of(model: Model, subject: Subject) -> str:
    if subject.kind == "track":
        return model.catalogue.describe(subject.number).label
    return model.catalogue.named(subject.kind).names[subject.number]


def _named(model: Model, text: str, kinds: Sequence[Kind]) -> list[Subject]:
    """The better known of an artist and a tag stands alone, unless a song is better known still."""
    catalogue = model.catalogue
    songs = _songs(model, text) if "track" in kinds else []
    groups = [
        Subject(kind, number)
        for kind in kinds
        if kind != "track" and (number := catalogue.named(kind).number(text)) is not None
    ]
    if len(groups) == 1 and not songs:
        return groups
    if groups:
        fame, best = max((_fame(model, group), group) for group in groups)
        return [best, *(song for song in songs if catalogue.listeners[song.number] > fame)]
    if not songs and "artist" in kinds and text.strip():
        band = catalogue.artists.number(f"the {text}")
        return [] if band is None else [Subject("artist", band)]
    return songs


def _fame(model: Model, subject: Subject) -> float:
    """The listeners of its top track or, since hits collect every tag, of a tag's average one."""
    tracks = tracks_of(model, subject)
    return float(model.catalogue.listeners[tracks if subject.kind == "tag" else tracks[:1]].mean())


def _songs(model: Model, text: str) -> list[Subject]:
    """One track for each song of that name, most listened first."""
    songs: dict[int, Subject] = {}
    exact = [match for match in model.index.find(text, "track", SEARCHED) if match.exact]
    for match in sorted(exact, key=lambda match: -match.listeners):
        if model.available[match.track]:
            song = int(model.catalogue.song_of[match.track])
            songs.setdefault(song, Subject("track", match.track))
    return list(songs.values())


def _near(model: Model, text: str, kinds: Sequence[Kind]) -> list[Subject]:
    catalogue = model.catalogue
    if list(kinds) == ["tag"]:
        tags = catalogue.tags.names.take(np.arange(len(catalogue.tags)))
        return [Subject("tag", tags.index(tag)) for tag in get_close_matches(text.lower(), tags)]
    only: Literal["track", "artist"] | None = None
    if len(kinds) == 1:
        only = "track" if "track" in kinds else "artist"
    near = []
    for match in model.index.find(text, only, 2 * SHOWN):
        if match.kind == "track" and model.available[match.track]:
            near.append(Subject("track", match.track))
        elif (
            match.kind == "artist" and (artist := catalogue.artists.number(match.name)) is not None
        ):
            near.append(Subject("artist", artist))
    return list(dict.fromkeys(near))


def _candidate(model: Model, subject: Subject) -> Candidate:
    if subject.kind == "track":
        hit = model.catalogue.describe(subject.number)
        return Candidate(hit.track_id, hit.label)
    count = len(tracks_of(model, subject))
    label = f"{count:,} track{'s' * (count != 1)}"
    return Candidate(f"{subject.kind}:{name_of(model, subject)}", label)
