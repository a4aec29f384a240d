"""What both stages know about the catalogue, worked out once and on first use."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from threading import RLock
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from itemrec_assets.features.albums import album_keys
from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.ranking.groups import Groups
from itemrec_assets.models.ranking.loops import Floats, Numbers
from itemrec_assets.models.similarity import Embedding

Level = Literal["track", "album", "artist"]
Fact = TypeVar("Fact")

MOST_ENTRIES = 12_000_000  # of the histories; each takes about 150 bytes
MOST_VISITS: dict[Level, int] = {"track": 128, "album": 256, "artist": 512}
PLAIN_LISTEN = 0.5  # the weight of a listen that is not a positive
OUTSIZED = 10  # times the median history
FAINTEST = 1e-4  # a walk takes a weight of zero to mean "not seen yet"


@dataclass(frozen=True, eq=False)
class Evidence:
    """Every count here is of plays, so a never-played track changes nothing for any other."""

    training: Training
    embedding: Embedding
    _facts: dict[Any, Any] = field(default_factory=dict)
    _lock: RLock = field(default_factory=RLock)

    def once(self, work: Callable[..., Fact], *arguments: Any) -> Fact:
        """work(self, *arguments), remembered: how a signal keeps a table of its own."""
        with self._lock:
            if (work, arguments) not in self._facts:
                self._facts[work, arguments] = work(self, *arguments)
            return self._facts[work, arguments]

    def groups(self, level: Level) -> Groups:
        return self.once(_groups, level)

    def weights(self, memory: float | None) -> Floats:
        """Of each entry. It falls by e with every `memory` of the log that came after it."""
        return self.once(_weights, memory)

    def audience(self, level: Level, memory: float | None = None) -> Floats:
        """For each track, about how many people heard it, its album or its artist."""
        return self.once(_audience, level, memory)

    @cached_property
    def listens(self) -> Histories:
        """The training set's, or of a very large log each person's latest."""
        whole, kept = self.training.listens, self._kept
        if kept.all():
            return whole
        lengths = np.add.reduceat(kept, whole.offsets[:-1], dtype=np.int64)
        offsets = np.concatenate([[0], lengths[lengths > 0].cumsum()])
        users = whole.users[lengths > 0]
        tracks, seconds = whole.tracks[kept], whole.seconds[kept]
        return Histories(offsets, tracks, seconds, users, whole.track_count, whole.positive[kept])

    @cached_property
    def _kept(self) -> Mask:
        whole = self.training.listens
        sizes = np.diff(whole.offsets[np.flatnonzero(np.diff(whole.users, prepend=-1, append=-1))])
        limits = range(1, sizes.max() + 1)
        most = bisect_right(limits, MOST_ENTRIES, key=lambda n: np.minimum(sizes, n).sum())
        kept = np.minimum(sizes, max(1, most))
        return np.tile([False, True], len(sizes)).repeat(np.c_[sizes - kept, kept].ravel())

    @cached_property
    def listeners(self) -> Numbers:
        """Of each entry."""
        return self.listens.listeners()

    @cached_property
    def people(self) -> Numbers:
        """Of each entry."""
        return self.listens.users[self.listeners]

    @cached_property
    def ages(self) -> Floats:
        """The share of the log that is later than each entry: a clock that fits any log's span.

        An outsized history is scaled down, or a bot's one busy night would make all else old.
        """
        sizes = np.bincount(self.people)
        weights = np.minimum(1, OUTSIZED * np.median(sizes[sizes > 0]) / sizes[self.people])
        moments = pl.Series(self.listens.seconds).rank("dense").to_numpy()
        so_far = np.bincount(moments, weights).cumsum()
        return (1 - so_far / so_far[-1]).astype(np.float32)[moments]

    @cached_property
    def positive(self) -> Mask:
        """Whether each entry is."""
        return self.training.is_positive[self._kept]


def _groups(evidence: Evidence, level: Level) -> Groups:
    training = evidence.training
    numbers = np.arange(len(training), dtype=np.int32)
    if level == "artist":  # a track by nobody known stands alone
        artists = training.main_creator
        numbers = np.where(artists < 0, artists.max() + np.cumsum(artists < 0), artists)
    elif level == "album":
        numbers = album_keys(training).rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1
    return Groups.of(numbers, evidence.listens.tracks, evidence.people, MOST_VISITS[level])


def _weights(evidence: Evidence, memory: float | None) -> Floats:
    weights = np.where(evidence.positive, np.float32(1), np.float32(PLAIN_LISTEN))
    if memory is None:
        return weights
    return np.maximum(weights * np.exp(-evidence.ages / memory), FAINTEST)


def _audience(evidence: Evidence, level: Level, memory: float | None) -> Floats:
    groups = evidence.groups(level)
    return groups.audience(evidence.weights(memory))[groups.of_track]
