"""The exports that are known by their columns, each as a mapping on to the canonical events."""

from dataclasses import dataclass, field
from typing import Literal

from itemrec_assets.ingest.columns import Columns, listed
from itemrec_assets.project.sources import EventName, FormatName

MBID = r'[\t,;]"?([0-9a-f-]{36})?"?[\t,;]'
NO_TRACK = "no track id, nor an artist and a title"
NEGATIVE = "a negative play length"


@dataclass(frozen=True)
class Format:
    columns: Columns = field(default_factory=dict)
    known_by: tuple[str, ...] = ()
    """Columns that every such file has, with a bar between alternatives."""
    first_row: str = ""
    """For a format with no header, a pattern that one of the first lines fits."""
    event_names: dict[str, EventName] = field(default_factory=dict)
    header: tuple[str, ...] = ()
    time_marks: Literal["start", "end"] = "start"
    personal: bool = False
    """One person's history, which need not say whose."""
    expected: tuple[str, ...] = ()
    """Faults that sound exports have. Such rows are left out and counted, but not rejected."""


def _columns(**roles: str | tuple[str, ...]) -> Columns:
    return listed(roles)


FORMATS: dict[FormatName, Format] = {
    "spotify-extended": Format(
        _columns(
            user_id="username",
            timestamp="ts",
            track_id=("spotify_track_uri", "spotify_episode_uri", "audiobook_chapter_uri"),
            title=("master_metadata_track_name", "episode_name", "audiobook_chapter_title"),
            artist=("master_metadata_album_artist_name", "episode_show_name", "audiobook_title"),
            album="master_metadata_album_album_name",
            podcast=("spotify_episode_uri", "episode_name", "audiobook_chapter_uri"),
            ms_played="ms_played",
            event="reason_end",
            skipped="skipped",
            private="incognito_mode",
        ),
        known_by=("ts", "ms_played", "master_metadata_track_name"),
        event_names={"trackdone": "complete", "*": "play"},
        time_marks="end",
        personal=True,
        expected=(NO_TRACK,),
    ),
    "spotify-short": Format(
        _columns(
            timestamp="endTime",
            title=("trackName", "episodeName"),
            artist=("artistName", "podcastName"),
            podcast="podcastName",
            ms_played="msPlayed",
        ),
        known_by=("endTime", "msPlayed", "trackName|episodeName"),
        time_marks="end",
        personal=True,
    ),
    "listenbrainz-export": Format(
        _columns(
            user_id="user_name",
            timestamp="listened_at",
            track_id=(
                "track_metadata.mbid_mapping.recording_mbid",
                "track_metadata.additional_info.recording_mbid",
            ),
            title="track_metadata.track_name",
            artist="track_metadata.artist_name",
            album="track_metadata.release_name",
            duration_ms="track_metadata.additional_info.duration_ms",
            duration_seconds="track_metadata.additional_info.duration",
        ),
        known_by=("listened_at", "track_metadata.track_name"),
        personal=True,
    ),
    "listenbrainz-dump": Format(
        _columns(
            user_id="user_id",
            timestamp="listened_at",
            track_id="recording_mbid",
            title="recording_name",
            artist="artist_name",
            album="release_name",
        ),
        known_by=("user_id", "listened_at", "recording_name", "recording_mbid|recording_msid"),
    ),
    "lastfm-csv": Format(
        _columns(
            timestamp=("uts", "utc_time"),
            track_id="track_mbid",
            title="track",
            artist="artist",
            album="album",
        ),
        known_by=("uts|utc_time", "artist", "track", "track_mbid|utc_time"),
        personal=True,
    ),
    "apple-music": Format(
        _columns(
            timestamp=("Event Start Timestamp", "Event End Timestamp"),
            title=("Content Name", "Song Name"),
            artist=("Artist Name", "Container Artist Name"),
            album="Album Name",
            ms_played="Play Duration Milliseconds",
            duration_ms="Media Duration In Milliseconds",
            event="Event Type",
        ),
        known_by=("Event Start Timestamp", "Content Name|Song Name"),
        event_names={"PLAY_END": "play", "PLAY_START": "ignore", "LYRIC_DISPLAY": "ignore"},
        personal=True,
        expected=(NO_TRACK, NEGATIVE),
    ),
    "movielens": Format(
        _columns(user_id="userId", track_id="movieId", rating="rating", timestamp="timestamp"),
        known_by=("userId", "movieId", "rating", "timestamp"),
    ),
    "lastfm-1k": Format(
        _columns(
            user_id="user", timestamp="time", track_id="track_mbid", title="title", artist="artist"
        ),
        header=("user", "time", "artist_mbid", "artist", "track_mbid", "title"),
        first_row=rf"^[^\t,;]+[\t,;][^\t,;]*\d:\d\d[^\t,;]*{MBID}.*{MBID}",
    ),
    "scrobbler-log": Format(
        _columns(
            timestamp="time",
            track_id="mbid",
            title="title",
            artist="artist",
            album="album",
            duration_seconds="seconds",
            event="outcome",
        ),
        header=("artist", "album", "title", "number", "seconds", "outcome", "time", "mbid"),
        first_row=r"^#AUDIOSCROBBLER/|\t[LS]\t\d+(\t|$)",
        event_names={"L": "play", "S": "skip"},
        personal=True,
    ),
    "table": Format(),
}

USUAL_EVENT_NAMES: dict[str, EventName] = {
    "played": "play",
    "listen": "play",
    "stream": "play",
    "scrobble": "play",
    "completed": "complete",
    "skipped": "skip",
    "liked": "like",
    "unliked": "unlike",
    "shared": "share",
    "add_to_playlist": "playlist_add",
    "remove_from_playlist": "playlist_remove",
    "rated": "rate",
    "rating": "rate",
}
