"""The settings that say where the user's files are and how to read them."""

from itemrec_assets.project.section import Section


class EventSource(Section):
    """One listening log. Repeat this table for each."""

    path: str
    """A file, folder or glob. A relative path starts at the project folder."""


class CatalogueSettings(Section):
    """What is known of the tracks."""

    tracks: str | None = None
    """A table of track_id, and optionally title, artist, album, duration_ms, release_date."""
    tags: str | None = None
    """A table of track_id, tag."""
    audio_features: str | None = None
    """A table of track_id and real-valued descriptors."""
    features: tuple[str, ...] = ()
    """Further columns of the tracks table to use as side information."""


class IngestSettings(Section):
    """What to do with doubtful rows."""

    max_rejected_share: float = 0.01
    """A run fails when a file has a larger share of rows that cannot be read."""
