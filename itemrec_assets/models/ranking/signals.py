"""What the ranker is told about a seed and a candidate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from itemrec_assets.models.ranking.block import Pairs, Walk
from itemrec_assets.models.ranking.evidence import Level
from itemrec_assets.models.ranking.loops import Floats

Measure = Callable[[Pairs], np.ndarray]


def cosine(pairs: Pairs) -> Floats:
    unit = pairs.evidence.embedding.unit
    return pairs.dots(unit[pairs.block.seeds], unit)


def same(level: Level) -> Measure:
    def measure(pairs: Pairs) -> np.ndarray:
        groups = pairs.evidence.groups(level)
        own = pairs.of_seed(groups.of_track)
        return (pairs.groups(level) == own) & (own < groups.count - 1)

    return measure


def popularity(level: Level, memory: float | None = None) -> Measure:
    return lambda pairs: np.log(0.1 + pairs.of_candidate(pairs.evidence.audience(level, memory)))


def seed_popularity(level: Level, memory: float | None = None) -> Measure:
    return lambda pairs: np.log(0.1 + pairs.of_seed(pairs.evidence.audience(level, memory)))


def heard_near(walk: Walk) -> Measure:
    return lambda pairs: np.log(1 + 4 * pairs.look_up(pairs.block.walk(walk), walk.end))


class Signal(NamedTuple):
    measure: Measure
    fixed_weight: float = 0.0


SIGNALS: dict[str, Signal] = {
    "cosine": Signal(cosine, 4.0),
    "same_artist": Signal(same("artist"), 1.0),
    "same_album": Signal(same("album"), 1.0),
    "popularity": Signal(popularity("track"), 0.3),
    "recent_popularity": Signal(popularity("track", 0.25), 0.3),
    "artist_popularity": Signal(popularity("artist"), -0.2),
    "seed_popularity": Signal(seed_popularity("track")),
    "seed_artist_popularity": Signal(seed_popularity("artist"), -0.2),
    "track_near_track": Signal(heard_near(Walk("track", "track", 20)), 0.3),
    "track_near_artist": Signal(heard_near(Walk("artist", "track", 20)), 0.1),
    "artist_near_track": Signal(heard_near(Walk("track", "artist", 20)), 0.1),
    "artist_near_artist": Signal(heard_near(Walk("artist", "artist", 20)), 0.2),
}
FIXED_CONSTANT = -10.0


def measure_all(pairs: Pairs, names: Sequence[str]) -> Floats:
    """Signals x seeds x candidates."""
    values = np.empty((len(names), *pairs.candidates.shape), np.float32)
    for row, name in enumerate(names):
        values[row] = SIGNALS[name].measure(pairs)
    return values
