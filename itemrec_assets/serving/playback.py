"""From a track's id to its audio file. A caller names a track, and never a path."""

from pathlib import Path

from itemrec_assets.serving.model import Model

MEDIA_TYPES = {
    ".aif": "audio/aiff",
    ".aiff": "audio/aiff",
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".oga": "audio/ogg",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
}


def audio_file(model: Model, track_id: str) -> Path | None:
    """None for a track that is unknown or withdrawn, or whose file is not on this machine."""
    files, track = model.exhibits.audio, model.catalogue.ids.get(track_id)
    if files is None or track is None or not model.available[track]:
        return None
    path = Path(files[track])
    # The file that a link leads to must be audio too.
    playable = all(each.suffix.lower() in MEDIA_TYPES for each in (path, path.resolve()))
    return path if playable and path.is_file() else None
