"""The canonical tables: each column's name, DuckDB type and meaning, stated once."""

from typing import Literal, NamedTuple, get_args


class Column(NamedTuple):
    name: str
    type: str
    description: str


EventKind = Literal[
    "play", "complete", "skip", "like", "unlike", "share", "playlist_add", "playlist_remove", "rate"
]  # fmt: skip
EVENT_KINDS: tuple[str, ...] = get_args(EventKind)

USER_ID = Column("user_id", "VARCHAR", "The person")
TRACK_ID = Column("track_id", "VARCHAR", "The track")

EVENTS = (
    USER_ID,
    TRACK_ID,
    Column("timestamp", "TIMESTAMPTZ", "When the event began, in UTC"),
    Column("event", "VARCHAR", f"One of {', '.join(EVENT_KINDS)}"),
    Column("ms_played", "BIGINT", "How long a play lasted; null if the log does not say"),
    Column("rating", "FLOAT", "The rating given, if any"),
)

# The columns that `catalogue.features` names follow these, each as FEATURE_PREFIX + its name:
# DOUBLE where it holds numbers, and VARCHAR[] otherwise.
CATALOGUE = (
    TRACK_ID,
    Column("title", "VARCHAR", "Null if unknown"),
    Column("artist", "VARCHAR", "The credit as shown to people; null if unknown"),
    Column("creators", "VARCHAR[]", "Each artist in the credit, the main one first; may be empty"),
    Column("album", "VARCHAR", "The album's name or id as given; null if unknown"),
    Column("duration_ms", "BIGINT", "Null if unknown"),
    Column("release_date", "DATE", "A year alone becomes its first day; null if unknown"),
    Column("podcast", "BOOLEAN", "Spoken word, which music lists leave out"),
    Column("tags", "VARCHAR[]", "Lower case, sorted; may be empty"),
    Column("descriptors", "FLOAT[]", "Audio descriptors, with NaN for a gap; null if it has none"),
    Column("listed", "BOOLEAN", "In the user's catalogue, as opposed to known only from the log"),
)
FEATURE_PREFIX = "feature_"

# These follow in a project that has a music folder.
AUDIO_FILE = Column("audio_file", "VARCHAR", "The whole path of its file; null if it has none")
SOUND = Column("sound", "FLOAT[]", "That file's audio features, pooled over time")
AUDIO = (AUDIO_FILE, SOUND)
