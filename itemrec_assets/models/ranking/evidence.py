"""What both stages know about the catalogue, worked out once and on first use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from threading import RLock
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.lists import NO_TRACK, Lists, top_of_sparse_rows
from itemrec_assets.models.ranking.groups import Groups
from itemrec_assets.models.ranking.loops import Floats, Numbers
from itemrec_assets.models.similarity import Embedding

Level = Literal["track", "album", "artist"]
Fact = TypeVar("Fact")

MOST_VISITS: dict[Level, int] = {"track": 128, "album": 256, "artist": 512}
PLAIN_LISTEN = 0.5  # the weight of a listen that is not a positive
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
    def listeners(self) -> Numbers:
        """Of each entry."""
        return self.training.listens.listeners()

    @cached_property
    def people(self) -> Numbers:
        """Of each entry."""
        return self.training.listens.users[self.listeners]

    @cached_property
    def ages(self) -> Floats:
        """The share of all entries that are later than each: a clock that fits any log's span."""
        later = pl.Series(self.training.listens.seconds).rank("min", descending=True) - 1
        return (later.to_numpy() / len(later)).astype(np.float32)

    @cached_property
    def positive(self) -> Mask:
        """Whether each entry is."""
        listens = pl.read_parquet(
            self.training.folder / "listens.parquet", columns=["positive"], glob=False
        )
        return listens["positive"].to_numpy()


def _groups(evidence: Evidence, level: Level) -> Groups:
    training = evidence.training
    numbers = np.arange(len(training), dtype=np.int32)
    if level == "artist":  # a track by nobody known stands alone
        artists = training.main_creator
        numbers = np.where(artists < 0, artists.max() + np.cumsum(artists < 0), artists)
    elif level == "album":  # many artists have a "Greatest Hits"
        albums = training.tracks.select("album", artist=training.main_creator)
        number = pl.when(pl.col("album").is_not_null()).then(pl.struct(pl.all()).rank("dense"))
        numbers = albums.select(number.fill_null(0).cast(pl.Int32) - 1).to_series().to_numpy()
    return Groups.of(numbers, training.listens.tracks, evidence.people, MOST_VISITS[level])


def _weights(evidence: Evidence, memory: float | None) -> Floats:
    weights = np.where(evidence.positive, np.float32(1), np.float32(PLAIN_LISTEN))
    if memory is None:
        return weights
    return np.maximum(weights * np.exp(-evidence.ages / memory), FAINTEST)


def _audience(evidence: Evidence, level: Level, memory: float | None) -> Floats:
    groups = evidence.groups(level)
    return groups.audience(evidence.weights(memory))[groups.of_track]


def strongest(matrix: sparse.csr_array, n: int) -> sparse.csr_array:
    """Only the n largest entries of each row."""
    return matrix_of(top_of_sparse_rows(matrix, n), matrix.shape[1])


def matrix_of(lists: Lists, columns: int) -> sparse.csr_array:
    filled = lists.tracks != NO_TRACK
    offsets = np.concatenate([[0], filled.sum(axis=1).cumsum()]).astype(np.int32)
    cells = (lists.scores[filled], lists.tracks[filled], offsets)
    return sparse.csr_array(cells, shape=(len(filled), columns))


def unit_rows(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
