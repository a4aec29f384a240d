"""The log as the ranker holds it: twelve bytes a listen, and of a vast log only some people's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.ranking.loops import Floats, Numbers, Offsets

MOST_ENTRIES, ENTRIES_A_TRACK = 60_000_000, 60
ENTRIES_A_PART = 1 << 19
MOST_TIMED, MOMENTS = 2_000_000, 2048
OUTSIZED = 10  # times the median history
PLAIN_LISTEN = 0.5  # the weight of a listen that is not a positive
FAINTEST = 1e-4  # a walk takes a weight of zero to mean "not seen yet"


def entries_held(listens: int, tracks: int) -> int:
    """More for a catalogue of millions, whose tail needs them. Their numbers fit in 32 bits."""
    return min(listens, max(MOST_ENTRIES, ENTRIES_A_TRACK * tracks), 2_000_000_000)


class Clock(NamedTuple):
    """Time as the share of the log that is later, which fits any log's span.

    A listen's moment, and whether it is a positive, make one number: its mark.
    """

    moments: NDArray[np.int64]
    """In seconds since 1970: every one of a small log, and quantiles of a large one."""
    ages: Floats
    """Of each mark."""

    @classmethod
    def of(cls, training: Training) -> Clock:
        """An outsized history is scaled down, or a bot's one busy night would make all else old."""
        step = ceil(training.count("listens") / MOST_TIMED)
        rows = training.scan("listens").select("user", pl.col("timestamp").dt.epoch("s"))
        sample = rows.with_row_index().filter(pl.col("index") % step == 0)
        _, users, seconds = (column.to_numpy() for column in sample.collect(engine="streaming"))
        sizes = np.unique(users, return_counts=True)[1]
        weights = np.minimum(1, OUTSIZED * np.median(sizes) / sizes).repeat(sizes)
        moments, places = np.unique(seconds, return_inverse=True)
        so_far = np.bincount(places, weights).cumsum()
        ages = (1 - so_far / so_far[-1]).astype(np.float32)
        if step > 1:
            kept = np.unique(so_far.searchsorted(np.linspace(0, so_far[-1], MOMENTS)))
            moments, ages = moments[kept], ages[kept]
        return cls(moments, ages.repeat(2))

    def marks(self, histories: Histories) -> Numbers:
        moments = self.moments[:-1].searchsorted(histories.seconds).astype(np.int32)
        return 2 * moments + histories.positive

    def weights(self, memory: float | None) -> Floats:
        """Of each mark. It falls by e with every `memory` of the log that came after it."""
        weights = np.tile(np.array([PLAIN_LISTEN, 1], np.float32), len(self.moments))
        if memory is None:
            return weights
        return np.maximum(weights * np.exp(-self.ages / memory), FAINTEST)


@dataclass(frozen=True, eq=False)
class Listens:
    """As `Histories`, with marks for times. One person's entries are consecutive."""

    offsets: Offsets
    users: Numbers
    tracks: Numbers
    marks: Numbers

    @classmethod
    def of(cls, histories: Histories, clock: Clock) -> Listens:
        return cls(histories.offsets, histories.users, histories.tracks, clock.marks(histories))

    @classmethod
    def read(cls, training: Training, clock: Clock) -> Listens:
        """All of them, or of a vast log the whole histories of a sample of the people."""
        total = training.count("listens")
        held = entries_held(total, len(training))
        tracks, marks = (np.empty(held, np.int32) for _ in range(2))
        lengths, users, filled = [np.zeros(1, np.int64)], [], 0
        for shard in training.shards("listens"):
            part = cls.of(shard, clock)
            if held < total:
                part = part._only(_sample(part, len(part) * held // total))
            span = slice(filled, filled := filled + len(part))
            tracks[span], marks[span] = part.tracks, part.marks
            lengths.append(part.lengths)
            users.append(part.users)
        offsets = np.concatenate(lengths).cumsum()
        return cls(offsets, np.concatenate(users), tracks[:filled], marks[:filled])

    def __len__(self) -> int:
        return len(self.tracks)

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    @property
    def people(self) -> Offsets:
        """Where each person's entries start, and last where they all end."""
        return self.offsets[self._first_listeners]

    @property
    def continues(self) -> Mask:
        """Whether each entry has a next one in its listener's history."""
        continues = np.ones(len(self), bool)
        continues[self.offsets[1:] - 1] = False
        return continues

    @cached_property
    def listeners(self) -> Numbers:
        """Of each entry."""
        return np.arange(len(self.users), dtype=np.int32).repeat(self.lengths)

    @cached_property
    def bounds(self) -> Numbers:
        """A row a listener: its first entry and the one after its last, then its person's."""
        people, sessions = self.people, np.diff(self._first_listeners)
        own = self.offsets[:-1], self.offsets[1:]
        whole = people[:-1].repeat(sessions), people[1:].repeat(sessions)
        return np.stack([*own, *whole], axis=1, dtype=np.int32)

    def parts(self) -> Iterator[tuple[slice, Listens]]:
        """Views of whole people, short enough for NumPy's temporaries not to matter."""
        firsts = self._first_listeners
        cuts = self.offsets[firsts].searchsorted(np.arange(0, len(self), ENTRIES_A_PART))
        for first, stop in pairwise(np.unique([*firsts[cuts], len(self.users)])):
            span = slice(self.offsets[first], self.offsets[stop])
            offsets, users = self.offsets[first : stop + 1] - span.start, self.users[first:stop]
            yield span, Listens(offsets, users, self.tracks[span], self.marks[span])

    @property
    def _first_listeners(self) -> Offsets:
        return np.flatnonzero(np.diff(self.users, prepend=-1, append=-2))

    def _only(self, people: Mask) -> Listens:
        listeners = people.repeat(np.diff(self._first_listeners))
        offsets = np.append(0, self.lengths[listeners].cumsum())
        entries = listeners.repeat(self.lengths)
        return Listens(offsets, self.users[listeners], self.tracks[entries], self.marks[entries])


def _sample(listens: Listens, entries: int) -> Mask:
    """People who have at most so many entries between them."""
    sizes = np.diff(listens.people)
    order = np.random.default_rng(len(listens)).permutation(len(sizes))
    chosen = np.zeros(len(sizes), bool)
    chosen[order] = sizes[order].cumsum() <= entries
    return chosen
