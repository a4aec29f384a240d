"""From a ranking to a list: one version of a song, and caps on each artist and album."""

from bisect import insort
from collections.abc import Iterable

import numpy as np

from itemrec_assets.serving.arrays import NONE, Floats, Numbers
from itemrec_assets.serving.catalogue import Catalogue, Hit

SPAN = 20  # the caps hold in any run of this many tracks

Ranking = Iterable[tuple[Numbers, Floats]]
"""Batches of tracks with their scores, best first. A later batch may repeat a track."""


class Cap:
    """Keeps each artist, or each album, to `limit` places in any SPAN."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._places: dict[int, list[int]] = {}
        self.opens: dict[int, int] = {}
        """For each that has used up its limit, the first place that it may take again."""

    def add(self, group: int, place: int) -> None:
        if self._limit and group != NONE:
            places = self._places.setdefault(group, [])
            insort(places, place)
            if len(places) >= self._limit:
                self.opens[group] = places[-self._limit] + SPAN


class Lineup:
    """A list being made, with one version of a song, and within the caps."""

    def __init__(
        self,
        catalogue: Catalogue,
        caps: tuple[int, int],
        barred: Numbers | None = None,
        before: Numbers | None = None,
    ) -> None:
        """No version of a `barred` track appears. `before` has just played, and counts in caps."""
        self._catalogue = catalogue
        self._artists, self._albums = Cap(caps[0]), Cap(caps[1])
        self._songs = set() if barred is None else set(catalogue.song_of[barred].tolist())
        self._placed: dict[int, tuple[int, float]] = {}
        self._length = 0  # of the part that has no gaps
        if before is not None:
            recent = self._facts(before[-SPAN:])
            for place, (_, _, artist, album) in enumerate(recent, -len(recent)):
                self._artists.add(artist, place)
                self._albums.add(album, place)

    def __len__(self) -> int:
        return self._length

    @property
    def tracks(self) -> list[int]:
        return [self._placed[place][0] for place in range(self._length)]

    @property
    def scores(self) -> list[float]:
        return [self._placed[place][1] for place in range(self._length)]

    def hits(self) -> list[Hit]:
        return self._catalogue.hits(self.tracks, self.scores)

    def append(self, track: int, score: float) -> bool:
        """Adds a track at the end, if the rules allow it there."""
        ((_, song, artist, album),) = self._facts(np.array([track]))
        if song in self._songs or self._earliest(artist, album) > self._length:
            return False
        self._put(self._length, track, score, song, artist, album)
        return True

    def fill(self, ranking: Ranking, n: int) -> Lineup:
        """Gives each track in turn the earliest place that the caps allow, until there are n.

        If the ranking runs out first, the caps give way, so that n come back whenever n exist.
        """
        if self._length >= n:
            return self
        waiting: dict[int, tuple[int, float]] = {}  # by song
        for tracks, scores in ranking:
            rows = zip(self._facts(tracks), scores.tolist(), strict=True)
            for (track, song, artist, album), score in rows:
                if song in self._songs:
                    continue
                if (place := self._earliest(artist, album)) < n:
                    self._put(place, track, score, song, artist, album)
                    if self._length == n:
                        return self
                elif len(waiting) < 2 * n:
                    waiting.setdefault(song, (track, score))
        rest = [self._placed[place] for place in sorted(self._placed)]
        rest += [entry for song, entry in waiting.items() if song not in self._songs]
        self._placed = dict(enumerate(rest[:n]))
        self._length = len(self._placed)
        return self

    def _facts(self, tracks: Numbers) -> list[tuple[int, int, int, int]]:
        catalogue = self._catalogue
        groups = catalogue.song_of, catalogue.artist_of, catalogue.album_of
        return list(zip(tracks.tolist(), *(of[tracks].tolist() for of in groups), strict=True))

    def _earliest(self, artist: int, album: int) -> int:
        place = max(
            self._length, self._artists.opens.get(artist, 0), self._albums.opens.get(album, 0)
        )
        while place in self._placed:
            place += 1
        return place

    def _put(
        self, place: int, track: int, score: float, song: int, artist: int, album: int
    ) -> None:
        self._placed[place] = track, score
        self._songs.add(song)
        self._artists.add(artist, place)
        self._albums.add(album, place)
        while self._length in self._placed:
            self._length += 1
