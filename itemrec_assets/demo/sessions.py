"""When people listen, and to what.

A user has a few tastes, which drift from month to month. A taste gives rise to rotations: an album
or a dozen tracks of one mood, which the user returns to for some sessions and then moves on from.
"""

from typing import NamedTuple

import numpy as np

from itemrec_assets.demo.clock import DAY, HOUR, MINUTE
from itemrec_assets.demo.runs import Runs
from itemrec_assets.demo.shelves import Reach, Shelves

PLAYS_A_SESSION = 10
ROTATION = 12
SESSIONS_A_ROTATION = (1, 2, 2, 3, 3, 3, 3, 4, 4, 5)
ALBUM_SHARE = 0.15
STRAY_SHARE = 0.1
TASTE_SHARES = (0.55, 0.3, 0.15)
MONTHLY_DRIFT = 0.35
BUSY_HOURS = np.array([3, 2, 1, 1, 1, 1, 3, 6, 9, 7, 6, 6, 7, 7, 6, 7, 8, 10, 10, 9, 9, 8, 7, 5])

# Album, artist, circle, sub-genre, genre, anywhere.
OTHER_TASTES: Reach = (0, 0, 0, 0.1, 0.4, 0.5)
DRIFT: Reach = (0, 0, 0.1, 0.3, 0.4, 0.2)
NEW_ROTATION: Reach = (0, 0.1, 0.25, 0.25, 0.25, 0.15)
WITHIN_ROTATION: Reach = (0.05, 0.15, 0.3, 0.2, 0.18, 0.12)
STRAY: Reach = (0.05, 0.1, 0.2, 0.2, 0.2, 0.25)
NEXT_EPISODE: Reach = (0.8, 0, 0, 0.1, 0, 0.1)


class Plays(NamedTuple):
    """Plays in order of user and time, before it is known how long each one lasts."""

    user: np.ndarray
    session: np.ndarray
    session_start: np.ndarray
    track: np.ndarray
    fondness: np.ndarray
    """From 0 to 1: how much the user enjoys the track."""

    def take(self, rows: np.ndarray) -> Plays:
        return Plays(*(column[rows] for column in self))


class Rotations(NamedTuple):
    seed: np.ndarray
    """The track that sets the mood."""
    album: np.ndarray
    tracks: np.ndarray
    fondness: np.ndarray


def choose_plays(
    rng: np.random.Generator, shelves: Shelves, quotas: np.ndarray, days: int
) -> Plays:
    """Exactly `quotas[user]` plays for each user."""
    users = Runs.sized(-(-quotas // PLAYS_A_SESSION))
    start = _session_starts(rng, users, days)
    first = users.position() == 0
    podcast_habit = rng.uniform(-0.5, 0.3, len(quotas))
    podcast = ~first & (rng.random(len(start)) < podcast_habit[users.owner])
    length = np.where(podcast, 0, 1 + rng.gamma(2.5, 100, len(start)).astype(np.int64))
    sessions = Runs.sized(1 + users.share_out(quotas - users.sizes, length))

    spells = Runs.covering(len(start), rng.choice(SESSIONS_A_ROTATION, len(start)))
    new = first | (spells.position() == 0)
    taste = _tastes(rng, shelves, users.owner[new], start[new])
    rotations = _rotations(rng, shelves, taste, start[new])
    track, fondness = _play(rng, shelves, sessions, start, rotations, _returns(rng, users, new))

    show = shelves.anywhere(rng, len(quotas), podcast=True)[users.owner[podcast]]
    track[sessions.first[podcast]] = shelves.in_mood(rng, show, NEXT_EPISODE, start[podcast])
    session = sessions.owner
    return Plays(users.owner[session], session, start[session], track, fondness)


def _session_starts(rng: np.random.Generator, users: Runs, days: int) -> np.ndarray:
    """In order for each user. Some users join late, and some leave early."""
    count, user = len(users.sizes), users.owner
    joins = rng.uniform(0, 0.8, count) * (rng.random(count) < 0.2)
    stays = (1 - joins) * np.where(rng.random(count) < 0.1, rng.uniform(0.3, 1, count), 1)
    day = (days * (joins[user] + stays[user] * rng.random(len(user)))).astype(np.int64)
    hour = rng.choice(24, len(user), p=BUSY_HOURS / BUSY_HOURS.sum())
    start = day * DAY + hour * HOUR + rng.integers(60 * MINUTE, size=len(user))
    apart = user * days * DAY
    return np.sort(start + apart) - apart


def _tastes(
    rng: np.random.Generator, shelves: Shelves, user: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """For each (user, time), a track that stands for one of the user's tastes just then."""
    main = shelves.anywhere(rng, user[-1] + 1, podcast=False)
    others = [shelves.near(rng, main, OTHER_TASTES) for _ in TASTE_SHARES[1:]]
    tastes = np.stack([main, *others], axis=1)
    which = rng.choice(len(TASTE_SHARES), len(user), p=TASTE_SHARES)
    month = (times // DAY + rng.integers(30, size=len(main))[user]) // 30
    chosen = np.empty_like(user)
    for now in range(month.max() + 1):
        rows = month == now
        chosen[rows] = tastes[user[rows], which[rows]]
        drifting = rng.random(tastes.shape) < MONTHLY_DRIFT
        tastes[drifting] = shelves.near(rng, tastes[drifting], DRIFT)
    return chosen


def _rotations(
    rng: np.random.Generator, shelves: Shelves, taste: np.ndarray, times: np.ndarray
) -> Rotations:
    seed = shelves.in_mood(rng, taste, NEW_ROTATION, times)
    seeds = np.repeat(seed[:, None], ROTATION, axis=1)
    tracks = shelves.in_mood(rng, seeds, WITHIN_ROTATION, times[:, None])
    tracks[:, 0] = seed
    album = rng.random(len(seed)) < ALBUM_SHARE
    on_album = album[:, None] & (np.arange(ROTATION) < shelves.album_size[seeds])
    tracks = np.where(on_album, shelves.album_first[seeds] + np.arange(ROTATION), tracks)
    return Rotations(seed, album, tracks, rng.random(tracks.shape))


def _returns(rng: np.random.Generator, users: Runs, new: np.ndarray) -> np.ndarray:
    """Each session's rotation: a new one, else mostly a recent one and at times an old friend."""
    latest = np.cumsum(new) - 1
    known = latest - latest[users.first][users.owner] + 1
    back = np.where(
        rng.random(len(new)) < 0.1, rng.integers(known), rng.geometric(0.85, len(new)) - 1
    )
    return latest - np.where(new, 0, back % known)


def _play(
    rng: np.random.Generator,
    shelves: Shelves,
    sessions: Runs,
    start: np.ndarray,
    rotations: Rotations,
    rotation: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """An album runs in order and the rest shuffle. Past its end, a session strays to new tracks."""
    album = rotations.album[rotation]
    order = np.tile(np.arange(ROTATION), (len(rotation), 1))
    order[~album] = rng.permuted(order[~album], axis=1)
    session, position = sessions.owner, sessions.position()
    slot = rotation[session], order[session, position % ROTATION]
    track, fondness = rotations.tracks[slot], rotations.fondness[slot]

    stray = (position >= ROTATION) | (~album[session] & (rng.random(len(session)) < STRAY_SHARE))
    mood = rotations.seed[rotation[session[stray]]]
    track[stray] = shelves.in_mood(rng, mood, STRAY, start[session[stray]])
    fondness[stray] *= 0.8
    return track, fondness
