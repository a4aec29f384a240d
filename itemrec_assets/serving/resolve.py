"""From what a person typed to the track, artist or tag that they meant."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

import numpy as np

from itemrec_assets.project.directions import unit
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.markdown import CONTROL
from itemrec_assets.project.names import shorter_titles
from itemrec_assets.serving.arrays import Floats, Numbers
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.search.index import Match

Kind = Literal["track", "artist", "tag"]
SHOWN = 8
SEARCHED = 50
SEARCHED_FOR_LONGER = 500  # these rank no higher than any other title with the same words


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
    if "track" in kinds and (track := track_with_id(model, text)) is not None:
        return Subject("track", track)
    for kind in kinds:
        if (name := unprefixed(text, kind)) != text:
            text, kinds = name, [kind]
            break
    subjects = _named(model, text, kinds)
    if not subjects and "track" in kinds:
        subjects = _songs(model, _with_longer_title(model, text))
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


def resolve_available(model: Model, text: str, kinds: Sequence[Kind]) -> Subject:
    """For what is to be shown. A withdrawn track's id may still be a seed."""
    subject = resolve(model, text, kinds)
    if subject.kind == "track" and not model.available[subject.number]:
        raise NotFound(f"{text!r} has been withdrawn.")
    return subject


def unprefixed(text: str, kind: Kind) -> str:
    prefix, _, rest = text.partition(":")
    return rest.strip() if prefix == kind and rest else text


def track_with_id(model: Model, text: str) -> int | None:
    """An id that itself starts with `track:` comes before the prefix."""
    track = model.catalogue.ids.get(text)
    return model.catalogue.ids.get(unprefixed(text, "track")) if track is None else track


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
    songs = _songs(model, _with_title(model, text)) if "track" in kinds else []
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
        bare = text[4:] if text.lower().startswith("the ") else text
        bands = (catalogue.artists.number(name) for name in (f"the {text}", f"{bare}, the"))
        return [Subject("artist", band) for band in bands if band is not None][:1]
    return songs


def _fame(model: Model, subject: Subject) -> float:
    """The listeners of its top track or, since hits collect every tag, of a tag's average one."""
    tracks = tracks_of(model, subject)
    return float(model.catalogue.listeners[tracks if subject.kind == "tag" else tracks[:1]].mean())


def _with_title(model: Model, text: str) -> list[Match]:
    return [match for match in model.index.find(text, "track", SEARCHED) if match.exact]


def _with_longer_title(model: Model, text: str) -> list[Match]:
    """The tracks whose title is the text and then a year or brackets."""
    typed = model.index.text(text)
    # The space ends the last word, which would else match every word that it begins.
    matches = model.index.find(f"{text} ", "track", SEARCHED_FOR_LONGER, enough=1)
    return [m for m in matches if any(typed.is_name(t, m.artist) for t in shorter_titles(m.name))]


def _songs(model: Model, matches: Sequence[Match]) -> list[Subject]:
    """One track for each song, most listened first."""
    songs: dict[int, Subject] = {}
    for match in sorted(matches, key=lambda match: -match.listeners):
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
