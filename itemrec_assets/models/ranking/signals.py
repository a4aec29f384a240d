"""What the ranker is told about a seed and a candidate.

A signal gives finite numbers of about unit size that broadcast to seeds x candidates. Counts go in
as logarithms and times as shares of the log, so that what is learned holds for a longer log.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.lists import NO_TRACK, Lists, top_of_rows
from itemrec_assets.models.ranking import loops, stretches, traits
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.paths import BRANCHES, step_on, two_steps
from itemrec_assets.models.ranking.stretches import one_artist, smooth, trodden, usually
from itemrec_assets.models.ranking.traits import LATELY, popularity
from itemrec_assets.models.ranking.walks import Walk
from itemrec_assets.project.directions import unit

type Measure = Callable[[Pairs], np.ndarray]

JUST_NOW = 0.05  # of the log
LOOKALIKES = 20


class Signal(NamedTuple):
    measure: Measure
    fixed_weight: float = 0.0
    """Its weight where there is too little to learn from, and where learning starts."""


@dataclass(frozen=True)
class Trait:
    """The measure that reads one number of the candidate's."""

    table: Callable[..., Floats]
    arguments: tuple[object, ...]

    def __call__(self, pairs: Pairs) -> Floats:
        return pairs.of_candidate(pairs.evidence.once(self.table, *self.arguments))


def of_candidate(trait: Callable[..., Floats], *arguments: object) -> Measure:
    return Trait(trait, arguments)


def of_seed(trait: Callable[..., Floats], *arguments: object) -> Measure:
    return lambda pairs: pairs.of_seed(pairs.evidence.once(trait, *arguments))


def shared(facts: Callable[[Evidence], sparse.csr_array]) -> Measure:
    return lambda pairs: pairs.overlap(pairs.evidence.once(facts))


def alike(vectors: Callable[[Evidence], Floats]) -> Measure:
    def measure(pairs: Pairs) -> Floats:
        table = pairs.evidence.once(vectors)
        return pairs.dots(table[pairs.block.seeds], table)

    return measure


def same(level: Level) -> Measure:
    def measure(pairs: Pairs) -> np.ndarray:
        groups = pairs.evidence.groups(level)
        own = pairs.of_seed(groups.of_track)
        return (pairs.groups(level) == own) & (own != groups.none)

    return measure


def heard_near(walk: Walk) -> Measure:
    return lambda pairs: np.log(1 + 4 * pairs.near(walk))


def near_in(kind: stretches.Kind, reach: int) -> Measure:
    walk = Walk("track", "track", 10, stretch=(kind, reach))
    return lambda pairs: np.log(1 + 10 * pairs.near(walk))


def share_near(walk: Walk) -> Measure:
    """As a share of all that the walk reaches."""

    def measure(pairs: Pairs) -> Floats:
        reached = pairs.block.walk(walk)
        totals = 1 + reached.matrix.sum(axis=1)[reached.rows, None]
        return np.log(1 + 10_000 / totals * pairs.near(walk))

    return measure


def two_steps_from(walk: Walk) -> Measure:
    return lambda pairs: np.log(1 + 1000 * two_steps(pairs, walk))


def near_lookalikes(pairs: Pairs) -> Floats:
    """Heard near the candidates whose vectors are closest to the seed's."""
    top = top_of_rows(pairs.cosines, LOOKALIKES)
    closest = Lists(np.take_along_axis(pairs.candidates, top.tracks, 1), np.exp(5 * top.scores - 5))
    rows = np.arange(len(top.tracks), dtype=np.int32)
    return np.log(1 + 300 * step_on(pairs, closest, rows, "track"))


def mean_cosine(pairs: Pairs) -> Floats:
    used = np.count_nonzero(pairs.candidates != NO_TRACK, axis=1, keepdims=True)
    return pairs.cosines.sum(axis=1, keepdims=True) / np.maximum(used, 1)


def cosine_with_artist(pairs: Pairs) -> Floats:
    return pairs.dots(pairs.directions, pairs.evidence.once(traits.artist_vectors), "artist")


def cosine_of_artists(pairs: Pairs) -> Floats:
    vectors = pairs.evidence.once(traits.artist_vectors)
    artists = pairs.evidence.groups("artist").of_track[pairs.block.seeds]
    return pairs.dots(vectors[artists], vectors, "artist")


def cosine_with_fans(pairs: Pairs) -> Floats:
    """With what the seed's artist's listeners have played lately."""
    evidence = pairs.evidence
    (tracks, weights), rows = pairs.block.strongest(FANS_TRACKS, BRANCHES)
    played = Lists(tracks, np.maximum(weights, 0) * evidence.scales[tracks])
    sums = played.matrix(len(evidence.training)) @ evidence.vectors
    return pairs.cosines_with(unit(sums)[rows])


def suits_seeds_sound(pairs: Pairs) -> Floats:
    """What the audio network was trained to rank by."""
    return pairs.cosines_with(pairs.evidence.once(traits.sound)[pairs.block.seeds])


def released_together(pairs: Pairs) -> Floats:
    years = pairs.evidence.once(traits.release_years)
    return np.fmax(1 / (1 + np.abs(pairs.of_seed(years) - pairs.of_candidate(years))), 0)


TRACKS, ARTISTS = Walk("track", "track", 20), Walk("artist", "artist", 20)
FANS_TRACKS = Walk("artist", "track", 60, LATELY, across_sessions=True)
FANS_ARTISTS = Walk("artist", "artist", 60, LATELY, across_sessions=True)

SIGNALS: dict[str, Signal] = {
    # The embedding
    "cosine": Signal(lambda pairs: pairs.cosines, 6.0),
    "mean_cosine": Signal(mean_cosine, -4.5),
    "cosine_with_artist": Signal(cosine_with_artist),
    "cosine_of_artists": Signal(cosine_of_artists),
    "cosine_with_fans": Signal(cosine_with_fans),
    "centrality": Signal(of_candidate(traits.centrality), 1.4),
    "seed_centrality": Signal(of_seed(traits.centrality)),
    # Listening together
    "next_to_seed": Signal(heard_near(Walk("track", "track", 4))),
    "near_seed": Signal(heard_near(TRACKS), 0.25),
    "share_near_seed": Signal(share_near(TRACKS)),
    "same_listeners": Signal(heard_near(Walk("track", "track", 100, across_sessions=True))),
    "artist_near_seed": Signal(heard_near(Walk("track", "artist", 20))),
    "albums_near": Signal(heard_near(Walk("album", "album", 10))),
    "artists_next": Signal(heard_near(Walk("artist", "artist", 4))),
    "artists_near": Signal(heard_near(ARTISTS), 0.1),
    "share_near_artist": Signal(share_near(ARTISTS)),
    "fans_play_track": Signal(heard_near(FANS_TRACKS)),
    "fans_play_artist": Signal(heard_near(FANS_ARTISTS)),
    "two_tracks_away": Signal(two_steps_from(TRACKS), 0.25),
    "two_artists_away": Signal(two_steps_from(ARTISTS), 0.25),
    "near_lookalikes": Signal(near_lookalikes),
    # The kind of listening
    "near_on_trodden_step": Signal(near_in(trodden, 2)),
    "near_on_trodden_path": Signal(near_in(trodden, 12)),
    "near_in_artist_run": Signal(near_in(one_artist, 3)),
    "near_in_smooth_run": Signal(near_in(smooth, 5)),
    "on_trodden_paths": Signal(of_candidate(usually, trodden, 12)),
    "seed_on_trodden_paths": Signal(of_seed(usually, trodden, 12)),
    "in_artist_runs": Signal(of_candidate(usually, one_artist, 3)),
    "seed_in_artist_runs": Signal(of_seed(usually, one_artist, 3)),
    "in_smooth_runs": Signal(of_candidate(usually, smooth, 5)),
    "seed_in_smooth_runs": Signal(of_seed(usually, smooth, 5)),
    # Popularity and time
    "popularity": Signal(of_candidate(popularity, "track")),
    "popularity_lately": Signal(of_candidate(popularity, "track", LATELY), 0.15),
    "popularity_now": Signal(of_candidate(popularity, "track", JUST_NOW)),
    "artist_popularity": Signal(of_candidate(popularity, "artist"), -0.15),
    "artist_popularity_now": Signal(of_candidate(popularity, "artist", JUST_NOW)),
    "seed_popularity": Signal(of_seed(popularity, "track")),
    "seed_popularity_lately": Signal(of_seed(popularity, "track", LATELY)),
    "seed_artist_popularity": Signal(of_seed(popularity, "artist")),
    "age": Signal(of_candidate(traits.age)),
    "seed_age": Signal(of_seed(traits.age)),
    "listener_appetite": Signal(of_candidate(traits.listener_appetite)),
    "artist_size": Signal(of_candidate(traits.artist_size)),
    "seed_artist_size": Signal(of_seed(traits.artist_size)),
    "artist_runs": Signal(of_candidate(usually, one_artist, 3, "artist")),
    "seed_artist_runs": Signal(of_seed(usually, one_artist, 3, "artist")),
    # The catalogue
    "same_artist": Signal(same("artist"), 0.8),
    "same_album": Signal(same("album"), 0.5),
    "shared_credits": Signal(shared(traits.credits)),
    "shared_words": Signal(shared(traits.name_words)),
    "shared_tags": Signal(shared(traits.tag_weights)),
    "shared_facts": Signal(shared(traits.facts)),
    "released_together": Signal(released_together),
    # Audio
    "sounds_alike": Signal(alike(traits.sound)),
    "suits_seeds_sound": Signal(suits_seeds_sound),
}
FIXED_CONSTANT = -9.7


def measure_all(pairs: Pairs, names: Sequence[str]) -> Floats:
    """Signals x seeds x candidates."""
    values = np.empty((len(names), *pairs.candidates.shape), np.float32)
    measures = dict(enumerate(SIGNALS[name].measure for name in names))
    read = {row: measure for row, measure in measures.items() if isinstance(measure, Trait)}
    table = pairs.evidence.once(_side_by_side, tuple(read.values()))
    loops.columns_at(table, pairs.groups("track"), np.array(list(read), np.int64), values)
    for row in sorted(measures.keys() - read.keys()):
        values[row] = measures[row](pairs)
    return values


def _side_by_side(evidence: Evidence, read: tuple[Trait, ...]) -> Floats:
    """Tracks x traits, so that one cache line holds all of a candidate's."""
    table = Rows(len(evidence.training), len(read)).array
    for column, trait in enumerate(read):
        table[:, column] = evidence.once(trait.table, *trait.arguments)
    return table
