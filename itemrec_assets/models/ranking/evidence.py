"""What both stages know about the catalogue, worked out once and on first use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from threading import Lock, local
from typing import Any, Literal

import numpy as np
import polars as pl

from itemrec_assets.features.albums import album_keys
from itemrec_assets.features.artists import artist_numbers
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.ranking.groups import Groups
from itemrec_assets.models.ranking.listens import Clock, Listens
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.directions import lengths_of

Level = Literal["track", "album", "artist"]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Every count here is of plays, so a never-played track changes nothing for any other."""

    training: Training
    embedding: Embedding
    _facts: dict[Any, Any] = field(default_factory=dict)
    _locks: dict[Any, Any] = field(default_factory=dict)
    _thread: local = field(default_factory=local)

    def once[Fact](self, work: Callable[..., Fact], *arguments: Any) -> Fact:
        """work(self, *arguments), remembered: how a signal keeps a table of its own."""
        if (key := (work, arguments)) not in self._facts:
            with self._locks.setdefault(key, Lock()):
                if key not in self._facts:
                    self._facts[key] = work(self, *arguments)
        return self._facts[key]

    @property
    def scratch(self) -> Floats:
        """This thread's zeros, two for each group of any level. Loops leave them so."""
        if not hasattr(self._thread, "zeros"):
            self._thread.zeros = np.zeros(2 * len(self.training) + 2, np.float32)
        return self._thread.zeros

    @property
    def clock(self) -> Clock:
        return self.once(_clock)

    @property
    def listens(self) -> Listens:
        """Those that walks go through: of a vast log, a sample."""
        return self.once(_listens)

    def whole_log(self) -> Iterator[Listens]:
        """In parts of whole people. It is read again if it is not all held."""
        if len(self.listens) == self.training.count("listens"):
            return (part for _, part in self.listens.parts())
        return (Listens.of(shard, self.clock) for shard in self.training.shards("listens"))

    def groups(self, level: Level) -> Groups:
        return self.once(_groups, level)

    def weights(self, memory: float | None) -> Floats:
        """Of each mark: see `Clock`."""
        return self.once(_weights, memory)

    def audience(self, level: Level, memory: float | None = None) -> Floats:
        """For each track, about how many people heard it, its album or its artist."""
        return self.once(_audience, level, memory)

    @property
    def vectors(self) -> Floats:
        """Times their `scales` they are unit vectors, which spares a second copy of the model."""
        return self.once(_vectors)

    @property
    def scales(self) -> Floats:
        return self.once(_scales)


def _clock(evidence: Evidence) -> Clock:
    return Clock.of(evidence.training)


def _listens(evidence: Evidence) -> Listens:
    return Listens.read(evidence.training, evidence.clock)


def _groups(evidence: Evidence, level: Level) -> Groups:
    training = evidence.training
    numbers = np.arange(len(training), dtype=np.int32)
    if level == "artist":
        numbers = artist_numbers(training)
    elif level == "album":
        numbers = album_keys(training).rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1
    return Groups.of(numbers)


def _weights(evidence: Evidence, memory: float | None) -> Floats:
    return evidence.clock.weights(memory)


def _audience(evidence: Evidence, level: Level, memory: float | None) -> Floats:
    groups, weights = evidence.groups(level), evidence.weights(memory)
    parts = ((part, weights.take(part.marks)) for part in evidence.whole_log())
    return groups.audience(parts)[groups.of_track]


def _vectors(evidence: Evidence) -> Floats:
    embedding = evidence.embedding
    if embedding.count_not_finite():
        return embedding.directions(np.arange(len(embedding.vectors)))
    return np.ascontiguousarray(embedding.vectors)


def _scales(evidence: Evidence) -> Floats:
    lengths = lengths_of(evidence.vectors)
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
