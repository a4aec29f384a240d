"""The optional libraries that reading audio files takes."""

from importlib.util import find_spec

from itemrec_assets.project.errors import ItemrecError

EXTRA = ("soundfile", "soxr", "tinytag")
INSTALL = 'Install it with `pip install ".[audio]"` in your clone of itemrec.'


def has_audio_extra() -> bool:
    return all(map(find_spec, EXTRA))


def require_audio_extra() -> None:
    if not has_audio_extra():
        raise ItemrecError(f"Reading audio files needs the audio extra. {INSTALL}")
