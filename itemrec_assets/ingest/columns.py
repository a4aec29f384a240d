"""Which of a file's columns plays which role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

JOINER = " + "
"""Joins columns that hold one value between them, as in "date + time"."""

type Columns = dict[str, tuple[str, ...]]
"""For each role, the columns that may hold it, in order of preference."""


def key(name: str) -> str:
    """Makes one name of Track ID, track_id and trackId. values.sql does the same to cells."""
    return re.sub(r"[\s_()-]+", "", name.lower())


def _usual(**roles: str) -> Columns:
    return {role: (role, *names.split()) for role, names in roles.items()}


OF_A_TRACK = _usual(
    track_id="item_id song_id recording_id track_uri spotify_track_uri",
    title="track_name track_title song_name song_title",
    artist="artist_name artist_credit artist_names artists",
    album="album_name album_title release_name",
    duration_ms="track_duration_ms length_ms track_length_ms",
    duration_seconds="duration_s duration_sec duration_secs length_seconds",
    podcast="is_podcast",
)
EVENT_COLUMNS = OF_A_TRACK | _usual(
    user_id="user username listener_id listener customer_id account_id member_id uid playlist_id",
    timestamp="played_at listened_at event_time event_timestamp ts datetime started_at "
    "start_time created_at occurred_at uts",
    event="event_type event_name action interaction interaction_type",
    ms_played="played_ms play_ms listened_ms ms_listened play_duration_ms",
    seconds_played="played_seconds secs_played play_seconds seconds_listened listened_seconds",
    rating="stars",
    skipped="is_skipped",
    private="incognito incognito_mode private_session is_private",
)
EVENT_COLUMNS["timestamp"] += (f"date{JOINER}time", "time", "date")
TRACK_COLUMNS = OF_A_TRACK | _usual(
    creators="artists artist_names artist_ids",
    release_date="released release_year album_release_date year",
    tags="genres genre",
)
TRACK_COLUMNS["track_id"] += ("movie_id", "id", "uri")
TRACK_COLUMNS["title"] += ("name",)
TRACK_COLUMNS["artist"] += ("creator", "artist_id")
TRACK_COLUMNS["album"] += ("album_id",)
VAGUE = ("track", "song", "item")
"""A title where there is an artist and no other title; else an id."""


def listed(columns: Mapping[Any, str | tuple[str, ...]]) -> Columns:
    """A `columns` setting, in which "" means that no column has the role."""
    return {
        role: tuple(filter(None, [names] if isinstance(names, str) else names))
        for role, names in columns.items()
    }


def spelled_out(columns: Columns) -> dict[str, str | tuple[str, ...]]:
    return {role: names[0] if len(names) == 1 else names or "" for role, names in columns.items()}


def vocabulary(*mappings: Columns) -> Iterator[str]:
    yield from VAGUE
    yield from (name for mapping in mappings for names in mapping.values() for name in names)


def present(wanted: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """The wanted columns that a file has, as the file spells them."""
    by_key = {key(name): name for name in reversed(names)}

    def spelling(name: str) -> str | None:
        if name in names:
            return name
        pieces = [by_key.get(key(piece), "") for piece in name.split(JOINER)]
        return JOINER.join(pieces) if all(pieces) else None

    return tuple(filter(None, map(spelling, wanted)))


def guess(usual: Columns, names: Sequence[str], given: Columns) -> Columns:
    """Roles for the columns with usual names, leaving alone what is `given`."""
    taken = {key(name) for chosen in given.values() for name in chosen}
    free = [name for name in names if key(name) not in taken]
    found = {
        role: hits[:1]
        for role, wanted in usual.items()
        if role not in given and (hits := present(wanted, free))
    }
    roles = found.keys() | given.keys()
    role = "title" if "artist" in roles and "title" not in roles else "track_id"
    if role not in roles and (vague := present(VAGUE, free)):
        found[role] = vague[:1]
    return found


def names_a_track(columns: Columns) -> bool:
    return bool(columns.get("track_id") or (columns.get("artist") and columns.get("title")))
