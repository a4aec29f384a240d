"""A version's tracks, artists and tags, as `numbering` wrote them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from itemrec_assets.project.names import name_key
from itemrec_assets.serving.arrays import (
    Floats,
    Groups,
    Lookup,
    Mask,
    Numbers,
    Texts,
    keys_of,
    mapped,
)


@dataclass
class Hit:
    """One line of an answer. What the catalogue does not say is None."""

    track_id: str
    title: str | None
    artist: str | None
    album: str | None
    year: int | None
    duration_ms: int | None
    score: float
    reason: str | None = None
    because: str | None = None
    """The id of the track that `reason` names."""

    @property
    def label(self) -> str:
        return " - ".join(filter(None, [self.artist, self.title or self.track_id]))


class Named:
    """Artists or tags. Spellings that differ only in case, accents or punctuation are one."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.names = Texts(folder, f"{kind}_names")
        self.tracks = Groups(folder, f"{kind}_tracks")
        """Most listened first."""
        self.vectors: Floats = mapped(folder, f"{kind}_vectors")
        self.lengths: Floats = mapped(folder, f"{kind}_lengths")
        self.keys = Lookup(folder, f"{kind}_names")
        """By `name_key`."""

    def __len__(self) -> int:
        return len(self.tracks)

    def number(self, name: str) -> int | None:
        return self.keys.get(name_key(name))


class Catalogue:
    """The arrays have an entry a track, which is NONE where the catalogue does not say."""

    def __init__(self, folder: Path) -> None:
        self.artists, self.tags = Named(folder, "artist"), Named(folder, "tag")
        self.ids = Lookup(folder, "track_ids")
        self.artist_of: Numbers = mapped(folder, "artists")
        """The main one."""
        self.album_of: Numbers = mapped(folder, "albums")
        self.song_of: Numbers = mapped(folder, "songs")
        """The most listened version of the same song by the same artist."""
        self.years: Numbers = mapped(folder, "years")
        self.listeners: Numbers = mapped(folder, "listeners")
        self.famous: Numbers = mapped(folder, "famous")
        """The few thousand most listened tracks."""
        self.podcasts: Mask = mapped(folder, "podcasts")
        self._records = Texts(folder, "records")

    def __len__(self) -> int:
        return len(self.song_of)

    @cached_property
    def listened(self) -> bool:
        """Not so where a music folder was published with no log."""
        return bool(self.listeners.any())

    def named(self, kind: str) -> Named:
        return {"artist": self.artists, "tag": self.tags}[kind]

    def tracks(self, ids: Iterable[str]) -> Numbers:
        """In the order given, without the ids that this version lacks."""
        tracks = self.ids.rows(keys_of(ids))
        return tracks[tracks >= 0]

    def hits(self, tracks: Iterable[int], scores: Iterable[float]) -> list[Hit]:
        records = json.loads(f"[{','.join(self._records.take(np.fromiter(tracks, np.int64)))}]")
        pairs = zip(records, scores, strict=True)
        return [Hit(**record, score=round(float(score), 6)) for record, score in pairs]

    def describe(self, track: int) -> Hit:
        return self.hits([track], [0])[0]
