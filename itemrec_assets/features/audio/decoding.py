"""A file's sound and its embedded tags. Only this module needs the audio extra."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr
from tinytag import TinyTag, TinyTagException

from itemrec_assets.features.audio.frames import RATE
from itemrec_assets.project.directions import Floats
from itemrec_assets.project.errors import ItemrecError

EXCERPTS, EXCERPT_SECONDS = 3, 10
SHORTEST_SECONDS = 1
SILENCE = 1e-4  # of full scale: -80 dB, or three steps of a 16-bit sample
BLOCK_SAMPLES = 1 << 20  # read at a time, however many channels a header claims
RATES = range(1000, 768_001)


class Unusable(ItemrecError):
    """Its message is the reason, and completes "the file ..."."""


class Sound(NamedTuple):
    samples: Floats
    """Mono, at RATE."""
    duration_ms: int


def decode(path: Path) -> Sound:
    """All of a short file, and evenly spaced excerpts of a longer one: the cost has a bound."""
    try:
        with soundfile.SoundFile(os.fsencode(path)) as file:  # a name need not be UTF-8
            rate, frames = file.samplerate, file.frames
            if rate not in RATES:
                raise Unusable(f"claims {rate:,} samples a second")
            samples = np.concatenate([_mono(file, *span) for span in _excerpts(frames, rate)])
    except soundfile.LibsndfileError as error:
        raise Unusable("is damaged, or is not WAV, FLAC, Ogg or MP3") from error
    if len(samples) < SHORTEST_SECONDS * rate:
        short = frames < SHORTEST_SECONDS * rate
        raise Unusable("is shorter than a second" if short else "is cut off")
    if not np.isfinite(samples).all():
        raise Unusable("has samples that are not numbers")
    if np.ptp(samples) < 2 * SILENCE:
        raise Unusable("is silent")
    samples = samples.clip(
        -(2**15), 2**15
    )  # a float file can hold what would overflow when squared
    return Sound(soxr.resample(samples, rate, RATE), round(1000 * frames / rate))


def embedded_tags(path: Path) -> dict[str, Any]:
    """Empty where the tags cannot be read: the sound may be whole all the same."""
    try:
        tags = TinyTag.get(path, duration=False)
    except TinyTagException:
        return {}
    artists = filter(None, map(_text, [tags.artist, *tags.other.get("artist", [])]))
    genres = ";".join([tags.genre or "", *tags.other.get("genre", [])]).lower().split(";")
    year = re.match(r"\s*([12]\d{3})", tags.year or "")
    return {
        "title": _text(tags.title),
        "artist": "; ".join(dict.fromkeys(artists)) or _text(tags.albumartist),
        "album": _text(tags.album),
        "year": int(year[1]) if year else None,
        "tags": sorted(set(filter(None, map(_text, genres)))),
    }


def _text(value: str | None) -> str | None:
    return (value or "").strip() or None


def _excerpts(frames: int, rate: int) -> list[tuple[int, int]]:
    length = EXCERPT_SECONDS * rate
    if frames <= (EXCERPTS + 1) * length:
        return [(0, frames)]
    middles = (frames * (place + 1) // (EXCERPTS + 1) for place in range(EXCERPTS))
    return [(middle - length // 2, length) for middle in middles]


def _mono(file: soundfile.SoundFile, start: int, length: int) -> Floats:
    """Shorter than asked for where the file ends before its header says."""
    file.seek(start)
    mix = np.full(file.channels, 1 / file.channels, np.float32)
    parts = [np.zeros(0, np.float32)]
    while length > 0:
        block = file.read(min(length, BLOCK_SAMPLES // file.channels), "float32", always_2d=True)
        if not len(block):
            break
        parts.append(block @ mix)
        length -= len(block)
    return np.concatenate(parts)
