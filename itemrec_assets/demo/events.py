"""The synthetic log, a shard of users at a time: how each play goes, and what follows it."""

from itertools import pairwise

import numpy as np
import polars as pl

from itemrec_assets.demo.catalogue import numbered
from itemrec_assets.demo.clock import DAY, MINUTE, SECOND, START, days_in
from itemrec_assets.demo.runs import Runs
from itemrec_assets.demo.sessions import Plays, choose_plays
from itemrec_assets.demo.shelves import Shelves
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.tables import EVENT_KINDS

SHARD_EVENTS = 1_000_000
MAX_EVENTS_A_DAY = 100
"""For one user. Many more would not fit in the day."""
SESSION_BREAK = 35 * MINUTE

REACTIONS = {"like": 0.2, "playlist_add": 0.09, "share": 0.02}
"""The chance of each after a whole play of a track that the user could not be fonder of."""
UNDOINGS = {"like": ("unlike", 0.05), "playlist_add": ("playlist_remove", 0.12)}


class Log:
    """Exactly `events` events on a catalogue that was made for the same number of months.

    Each shard holds all the events of its users, and is the same whichever others are made.
    """

    def __init__(
        self,
        catalogue: pl.DataFrame,
        *,
        events: int,
        users: int,
        months: int = 5,
        seed: int = 0,
        shard_events: int = SHARD_EVENTS,
    ) -> None:
        self._seed, self._days = seed, days_in(months)
        self._quotas = _quotas(np.random.default_rng([seed, 3]), events, users, self._days)
        self._shelves = Shelves(catalogue)
        shards = Runs.of((np.cumsum(self._quotas) - 1) // shard_events)
        self._users = list(pairwise([*shards.first.tolist(), users]))

    @property
    def shards(self) -> int:
        return len(self._users)

    def shard(self, index: int) -> pl.DataFrame:
        """The canonical event columns, in time order."""
        rng = np.random.default_rng([self._seed, 4, index])
        first, last = self._users[index]
        rows = _events(rng, self._shelves, self._quotas[first:last], self._days)
        user_ids = numbered("u", np.arange(first, last), len(self._quotas))
        micros = (rows["time"] + START.astype("datetime64[ms]").astype(np.int64)) * 1000
        return pl.DataFrame(
            {
                "user_id": user_ids.gather(rows["user"]),
                "track_id": self._shelves.ids.gather(rows["track"]),
                "timestamp": micros.cast(pl.Datetime("us", "UTC")),
                "event": pl.Series(EVENT_KINDS).gather(rows["kind"]),
                "ms_played": rows["ms_played"],
            }
        ).with_columns(rating=pl.lit(None, pl.Float32))


def _quotas(rng: np.random.Generator, events: int, users: int, days: int) -> np.ndarray:
    """Events for each user: at least one, with a long tail that stops at what a person can play."""
    most = MAX_EVENTS_A_DAY * days
    if not users <= events <= users * most:
        raise ItemrecError(
            f"The demo cannot share {events:,} events among {users:,} users: each has from 1 to "
            f"{most:,} in {days} days. Ask for {-(-events // most):,} to {events:,} users."
        )
    activity = rng.lognormal(0, 0.9, users)
    quotas = np.ones(users, np.int64)
    while left := events - quotas.sum():
        room = activity * (quotas < most)
        quotas = np.minimum(quotas + rng.multinomial(left, room / room.sum()), most)
    return quotas


def _events(
    rng: np.random.Generator, shelves: Shelves, quotas: np.ndarray, days: int
) -> pl.DataFrame:
    plays = choose_plays(rng, shelves, quotas, days)
    skipped, heard = _outcomes(rng, plays, shelves.duration[plays.track])
    reactions = _reactions(rng, plays, heard == shelves.duration[plays.track])

    kept, reactions = _make_room(rng, plays, reactions)
    plays, skipped, heard = plays.take(kept), skipped[kept], heard[kept]

    time = _play_times(rng, plays, heard, days * DAY)
    # Fitting the sessions in can move one to before a release.
    track = shelves.available(plays.track, time)
    heard = np.minimum(heard, shelves.duration[track])
    kinds = np.where(skipped, EVENT_KINDS.index("skip"), EVENT_KINDS.index("play"))
    played = pl.DataFrame(
        {"user": plays.user, "track": track, "time": time, "kind": kinds, "ms_played": heard}
    )
    others = [_reaction_rows(rng, played[rows], kind, days) for kind, rows in reactions.items()]
    return pl.concat([played, *others]).sort("time", maintain_order=True)


def _outcomes(
    rng: np.random.Generator, plays: Plays, duration: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each play is skipped, and the milliseconds heard."""
    impatience = rng.uniform(0.1, 0.9, plays.user[-1] + 1)[plays.user]
    luck, part = rng.random((2, len(duration)))
    skipped = luck < impatience * (1 - plays.fondness) ** 2
    cut_short = luck > np.where(duration > 20 * MINUTE, 0.55, 0.92)
    heard = np.where(cut_short, (0.1 + 0.9 * part) * duration, duration)
    return skipped, np.where(skipped, (1 + 28 * part**2) * SECOND, heard).astype(np.int64)


def _reactions(rng: np.random.Generator, plays: Plays, whole: np.ndarray) -> dict[str, np.ndarray]:
    """For each kind of event, the plays that lead to one: at most one for a user and a track."""
    keenness = rng.uniform(0, 2, plays.user[-1] + 1)[plays.user] * plays.fondness**3 * whole
    pair = plays.user << 32 | plays.track
    reactions = {}
    for kind, chance in REACTIONS.items():
        rows = np.flatnonzero(rng.random(len(whole)) < chance * keenness)
        reactions[kind] = rows[np.unique(pair[rows], return_index=True)[1]]
    for kind, (undoing, chance) in UNDOINGS.items():
        reactions[undoing] = reactions[kind][rng.random(len(reactions[kind])) < chance]
    return reactions


def _make_room(
    rng: np.random.Generator, plays: Plays, reactions: dict[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each reaction takes the place of some other play, so that the number of events stays exact.

    Returns the plays to keep, and the reactions that fit, as rows among the kept plays.
    """
    spare = np.ones(len(plays.user), bool)
    spare[np.concatenate([Runs.of(plays.user).first, *reactions.values()])] = False
    fitting, taken, room = {}, 0, int(spare.sum())
    for kind, rows in reactions.items():
        fitting[kind] = rows[: room - taken]
        taken += len(fitting[kind])
    dropped = rng.choice(np.flatnonzero(spare), taken, replace=False)
    kept = np.delete(np.arange(len(spare)), dropped)
    return kept, {kind: np.searchsorted(kept, rows) for kind, rows in fitting.items()}


def _play_times(rng: np.random.Generator, plays: Plays, heard: np.ndarray, end: int) -> np.ndarray:
    """Plays follow each other. A session waits for the one before it, and all end in the log."""
    pause = np.where(rng.random(len(heard)) < 0.04, 10 * MINUTE, 3 * SECOND)
    step = heard + 200 + (pause * rng.random(len(heard))).astype(np.int64)
    sessions = Runs.of(plays.session)
    users = Runs.of(plays.user[sessions.first])
    length = sessions.total(step) + SESSION_BREAK
    busy = users.before(length)
    # Sessions do not overlap as long as the idle time before each one never falls.
    apart = users.owner * 2 * end
    idle = np.maximum.accumulate(plays.session_start[sessions.first] - busy + apart) - apart
    start = busy + np.minimum(idle, (end - users.total(length))[users.owner])
    return start[sessions.owner] + sessions.before(step)


def _reaction_rows(
    rng: np.random.Generator, played: pl.DataFrame, kind: str, days: int
) -> pl.DataFrame:
    """A reaction comes during its play, and its undoing on any later day."""
    time, heard = played["time"].to_numpy(), played["ms_played"].to_numpy()
    if kind in REACTIONS:
        when = rng.integers(time + 1, time + heard)
    else:
        when = rng.integers(time + heard, days * DAY)
    return played.with_columns(
        time=when, kind=pl.lit(EVENT_KINDS.index(kind), pl.Int64), ms_played=pl.lit(None, pl.Int64)
    )
