"""The settings of the music folder."""

from itemrec_assets.project.section import Section


class AudioSettings(Section):
    """The music itself."""

    folder: str | None = None
    """A folder of WAV, FLAC, Ogg and MP3 files. Those that match no track become new tracks."""
