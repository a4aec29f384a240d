"""The settings that say where the user's files are and how to read them."""

import io
from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from itemrec_assets.project.section import Section
from itemrec_assets.project.tables import EventKind

FormatName = Literal[
    "table", "spotify-extended", "spotify-short", "listenbrainz-export", "listenbrainz-dump",
    "lastfm-1k", "lastfm-csv", "apple-music", "scrobbler-log", "movielens",
]  # fmt: skip
EventName = Literal[EventKind, "ignore"]
TrackRole = Literal[
    "track_id", "title", "artist", "creators", "album", "duration_ms", "duration_seconds",
    "release_date", "podcast", "tags",
]  # fmt: skip
EventRole = Literal[
    "user_id", "track_id", "timestamp", "event", "ms_played", "seconds_played", "rating",
    "skipped", "private", "title", "artist", "album", "duration_ms", "duration_seconds", "podcast",
]  # fmt: skip
DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal[".", ","]


def _known_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise ValueError("is not an encoding, such as utf-8, cp1252 or utf-16") from None
    return name


def _known_zone(name: str) -> str:
    if name != "UTC" and name not in available_timezones():
        raise ValueError("is not a time zone, such as UTC or Europe/Berlin")
    return name


def _number_as_text(value: object) -> object:
    return str(value) if isinstance(value, int) else value


def _one_or_more(value: object) -> object:
    return (value,) if isinstance(value, str) else value


def _undotted(names: object) -> object:
    """TOML and --set take a name like track.play for a table within a table."""
    if not isinstance(names, dict):
        return names
    flat: dict[str, object] = {}
    for name, value in names.items():
        inner = _undotted(value)
        flat |= (
            {f"{name}.{k}": v for k, v in inner.items()}
            if isinstance(inner, dict)
            else {name: value}
        )
    return flat


Encoding = Annotated[str, AfterValidator(_known_encoding)]
Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_more)]


class EventSource(Section):
    """One listening log. Repeat this table for each."""

    path: str
    """A file, zip, folder or glob. A relative path starts at the project folder."""
    format: FormatName = "table"
    """The export that this is, or table for any other CSV, TSV, JSON or Parquet log."""
    include: Names = ()
    """Patterns for the names of the files to read in a folder or zip. All of them, if empty."""
    user: Annotated[str | None, BeforeValidator(_number_as_text)] = None
    """Whose plays these are, where a row names nobody. Logs with one user are one person."""
    encoding: Encoding = "utf-8"
    """Of text files: utf-8, cp1252, utf-16 and so on."""
    header: Names = ()
    """The names of the columns, for files that have no header row."""
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    """Of times that state no offset, such as Europe/Berlin."""
    time_marks: Literal["start", "end"] | None = None
    """Whether a time is the start or the end of a play. As usual for the format, if unset."""
    date_order: DateOrder | None = None
    """dmy or mdy, for dates like 01/02/2024. If unset, each file must prove its own order."""
    time_format: str | None = None
    """A strptime pattern, such as %Y%m%d-%H%M, for times that are not understood without one."""
    decimal: DecimalMark | None = None
    """The decimal mark, a point or a comma. As each file's numbers show, if unset."""
    default_event: EventName = "play"
    """What a row is when it names no event."""
    columns: dict[EventRole, str | tuple[str, ...]] = Field(default_factory=dict)
    """Your name for each column. Of a list, the first with a value counts; "" uses none."""
    event_names: Annotated[dict[str, EventName], BeforeValidator(_undotted)] = Field(
        default_factory=dict
    )
    """What each of your event names means. ignore leaves its rows out; "*" is any other name."""


class CatalogueSettings(Section):
    """What is known of the tracks."""

    tracks: str | None = None
    """A table of track_id, and optionally title, artist, album, duration_ms, release_date."""
    tags: str | None = None
    """A table of track_id and tag, or with a column for each tag."""
    audio_features: str | None = None
    """A table of track_id and real-valued descriptors."""
    features: Names = ()
    """Further columns of the tracks table to use as side information."""
    encoding: Encoding = "utf-8"
    """Of text files: utf-8, cp1252, utf-16 and so on."""
    date_order: DateOrder | None = None
    """dmy or mdy, for dates like 01/02/2024. If unset, the file must prove its own order."""
    decimal: DecimalMark | None = None
    """The decimal mark, a point or a comma. As each file's numbers show, if unset."""
    columns: dict[TrackRole, str | tuple[str, ...]] = Field(default_factory=dict)
    """Your name for each column of the tracks table; "" uses none."""


class IngestSettings(Section):
    """What to do with doubtful rows."""

    max_rejected_share: float = Field(0.01, ge=0, le=1)
    """A run fails when a file has a larger share of rows that cannot be read."""
    keep_private: bool = False
    """Use plays made in private mode too."""
