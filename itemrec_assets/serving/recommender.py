"""The one entry to every query, for Python, the command line and HTTP alike."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving import by_sound, personal, playback
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.following import Follower
from itemrec_assets.serving.graph.forms import FORMS
from itemrec_assets.serving.graph.panel import Doubt, Panel, about, unsettled
from itemrec_assets.serving.graph.playlists import playlist
from itemrec_assets.serving.graph.reasons import explained
from itemrec_assets.serving.histories import liked, only_history, read_history
from itemrec_assets.serving.lineup import SPAN
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.radio import EXPLORE, Station, Terms, radio
from itemrec_assets.serving.resolve import (
    NotFound,
    resolve,
    resolve_available,
    track_with_id,
    unprefixed,
)
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import PROBES
from itemrec_assets.serving.search.query import Search, Suggestion, search, suggest
from itemrec_assets.serving.search.schema import Kind
from itemrec_assets.serving.similar import Similarity, similar_artists, similar_tracks
from itemrec_assets.serving.versions import Published


class Recommender:
    """Answers from whichever version is current at the time. Threads may share one.

    Every query takes the fields of `Rules` as further keywords.
    """

    def __init__(self, published: Published, exact: bool = False, preload: bool = False) -> None:
        self.published = published
        self.probes = () if exact else PROBES
        self._follower = Follower(published, preload)

    @classmethod
    def open(
        cls, folder: str | os.PathLike[str], exact: bool = False, preload: bool = False
    ) -> Recommender:
        """From a project's folder or a published one. `exact` scores every track, every time.

        `preload` reads each version into memory in the background, for a process that stays.
        """
        return cls(Published.find(Path(folder).expanduser().absolute()), exact, preload)

    def model(self) -> Model:
        """The current version, less the tracks that are withdrawn at this moment."""
        return self._follower.model()

    def track(self, name: str) -> Hit:
        """The track with this id or name."""
        model = self.model()
        return model.catalogue.describe(resolve_available(model, name, ["track"]).number)

    def tracks(self, ids: Sequence[str]) -> list[Hit | None]:
        """The track for each id; None for one that is unknown or withdrawn."""
        model = self.model()
        tracks = model.catalogue.tracks(ids)
        tracks = tracks[model.available[tracks]]
        known = {hit.track_id: hit for hit in model.catalogue.hits(tracks, [0] * len(tracks))}
        return [known.get(track_id) for track_id in ids]

    def file_of(self, track_id: str) -> Path | None:
        """The audio file that plays a track, if this machine has it."""
        return playback.audio_file(self.model(), track_id)

    def similar(
        self, seed: str, n: int = 20, *, similarity: Similarity = "served", **rules: Any
    ) -> list[Hit]:
        """Tracks like a track or, for an artist, the best known track of each similar artist."""
        _check_count(n)
        if similarity not in get_args(Similarity):
            choices = ", ".join(get_args(Similarity))
            raise ItemrecError(f"There is no similarity {similarity!r}. Choose from {choices}.")
        model = self.model()
        kind, number = resolve(model, seed, ["track", "artist"])
        if kind == "artist":
            hits = similar_artists(model, number, n, similarity, Rules(**rules))
            return explained(model, hits, int(model.catalogue.artists.tracks[number][0]))
        hits = similar_tracks(model, number, n, similarity, Rules(**rules), self.probes)
        return explained(model, hits, number)

    def similar_to_file(self, audio_file: by_sound.File, n: int = 20, **rules: Any) -> list[Hit]:
        """Tracks that sound like a WAV, FLAC, Ogg or MP3 file."""
        _check_count(n)
        return by_sound.like_file(self.model(), audio_file, n, Rules(**rules), self.probes)

    def tags_from_sound(
        self, track: str | None = None, n: int = 5, *, audio_file: by_sound.File | None = None
    ) -> list[by_sound.Tag]:
        """The tags that suit the sound of a track, or of a file, whatever tags it has."""
        _check_count(n)
        model = self.model()
        if track is not None and audio_file is None:
            return by_sound.tags_of(model, int(resolve(model, track, ["track"]).number), n)
        if audio_file is not None and track is None:
            return by_sound.tags_of(model, audio_file, n)
        raise ItemrecError("Give either a track or an audio file.")

    def radio(
        self,
        like: Terms,
        dislike: Terms = (),
        n: int = 20,
        *,
        played: Sequence[str] = (),
        explore: float = EXPLORE,
        shuffle: int = 0,
        **rules: Any,
    ) -> list[Hit]:
        """What a station plays next, after the ids in `played`, oldest first.

        `explore` runs from 0, popular and close, to 1. Each `shuffle` explores differently.
        """
        _check_count(n)
        station = Station(like, dislike, _ids(played), explore, shuffle)
        model = self.model()
        return explained(model, radio(model, station, n, Rules(**rules), self.probes))

    def station(self, like: Terms, dislike: Terms = (), **options: Any) -> Iterator[Hit]:
        """`radio`, playing on until it has played all that the rules allow."""
        played = list(_ids(options.pop("played", ())))
        while hits := self.radio(like, dislike, SPAN, played=played, **options):
            played += [hit.track_id for hit in hits]
            yield from hits

    def for_user(
        self,
        user: str | None = None,
        n: int = 20,
        *,
        history: Sequence[str] = (),
        rediscover: bool = False,
        **rules: Any,
    ) -> list[Hit]:
        """For a known user, or for `history`: the ids of liked tracks, oldest first.

        With neither, it is for the only user of a project that has just one.
        """
        _check_count(n)
        model, history = self.model(), _ids(history)
        heard = self._history(model, user, history)
        if not rediscover:
            hits = personal.discover(model, heard, n, Rules(**rules), self.probes)
            if hits or history or not heard.covers(model):
                return explained(model, hits)
        if history:
            raise ItemrecError("Rediscovery needs a known user, since it goes by when they played.")
        return personal.rediscover(model, heard, n, Rules(**rules))

    def search(
        self,
        text: str = "",
        n: int = 20,
        *,
        like: Terms = (),
        kind: Kind = "track",
        top: bool = False,
        audio_file: by_sound.File | None = None,
        **rules: Any,
    ) -> list[Hit]:
        """By names, tags and facts, and by closeness to `like`. `top` keeps each artist's best."""
        _check_count(n)
        query = Search(text, like, kind, top, audio_file)
        return search(self.model(), query, n, Rules(**rules), exact=not self.probes)

    def suggest(self, text: str, n: int = 10) -> list[Suggestion]:
        """Tracks, artists and albums for a name that is still being typed."""
        _check_count(n)
        return suggest(self.model(), text, n)

    def about(self, name: str, n: int = 10) -> Panel:
        """The knowledge panel of a name or an id, with n songs and n others that listeners like."""
        _check_count(n)
        return about(self.model(), name, n)

    def unsettled(self) -> list[Doubt]:
        """The names that fit several entities, or whose sources disagree."""
        return unsettled(self.model())

    def playlist(
        self, sql: str | None = None, n: int = 20, *, like: Terms = (), **options: Any
    ) -> list[Hit]:
        """By SQL over the graph, by short forms such as `member_died=2012`, or by both."""
        _check_count(n)
        forms = {name: v for name in FORMS if (v := options.pop(name, None)) is not None}
        return playlist(self.model(), sql, forms, like, n, Rules(**options))

    def withdraw(self, names: Sequence[str]) -> list[Hit]:
        """Takes tracks out of every answer. A name, unlike an id, means all versions of a song."""
        model = self.model()
        catalogue = model.catalogue
        tracks: list[int] = []
        for name in _ids(names):
            track = resolve(model, name, ["track"]).number
            versions = np.flatnonzero(catalogue.song_of == catalogue.song_of[track]).tolist()
            tracks += versions if track_with_id(model, name) is None else [track]
        hits = catalogue.hits(tracks, [0] * len(tracks))
        self.published.withdraw(hit.track_id for hit in hits)
        return hits

    def restore(self, ids: Sequence[str]) -> None:
        """Undoes `withdraw`."""
        withdrawn = set(self.published.withdrawn())
        ids = [each if each in withdrawn else unprefixed(each, "track") for each in _ids(ids)]
        if others := set(ids) - withdrawn:
            raise NotFound(
                f"{min(others)!r} is not a withdrawn track's id. `itemrec withdraw` lists them."
            )
        self.published.restore(ids)

    def _history(self, model: Model, user: str | None, ids: Sequence[str]) -> personal.History:
        if user is None and not ids and (only := only_history(self.published)) is not None:
            return personal.History.of(model, only)
        if (user is None) == (not ids):
            raise ItemrecError("Give either a user or a history of track ids.")
        if user is None:
            history = personal.History.of(model, liked(ids))
            if not len(history.tracks):
                raise NotFound("The catalogue has none of the history's track ids.")
            return history
        if (listens := read_history(self.published, user)) is None:
            raise NotFound(
                f"There is no history for the user {user!r}. Give the id as the log has it,"
                " or pass a history of track ids."
            )
        return personal.History.of(model, listens)


def _check_count(n: int) -> None:
    if n < 1:
        raise ItemrecError(f"n is the number of results, and must be 1 or more, but is {n}.")


def _ids(ids: Sequence[str]) -> Sequence[str]:
    return [ids] if isinstance(ids, str) else list(ids)
