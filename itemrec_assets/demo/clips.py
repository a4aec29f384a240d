"""Short clips for the invented catalogue: chords, a tune and drums, in each genre's manner."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.io import wavfile

from itemrec_assets.demo.genres import MUSIC, Genre

RATE, SECONDS = 11_025, 3
POPULAR, OTHERS = 160, 60
"""Tracks with a clip: the most appealing, which are warm enough to learn from, and any others."""
STEPS = 16  # half beats in a pattern
SCALES = ((0, 2, 4, 7, 9), (0, 3, 5, 7, 10), (0, 2, 3, 7, 8), (0, 4, 5, 7, 11))
TABLE, HARMONICS = 1024, 8

type Wave = NDArray[np.floating]


def write_clips(catalogue: pl.DataFrame, folder: Path, *, seed: int = 0) -> None:
    """Files named by track id, and one a genre by an act that the catalogue has never heard of."""
    rng = np.random.default_rng([seed, 5])
    music = catalogue.filter(~pl.col("podcast")).sort("appeal", "track_id", descending=True)
    others = POPULAR + rng.permutation(max(0, len(music) - POPULAR))[:OTHERS]
    chosen = pl.concat([music.head(POPULAR), music[others]])
    genres = {genre.name: genre for genre in MUSIC}
    clips = chosen.select("track_id", "genre", "sub_genre", "energy").rows()
    clips += [(f"Unsigned {g.name} act - Sketch", g.name, g.sub_genres[0], g.energy) for g in MUSIC]
    for name, genre, sub_genre, energy in clips:
        samples = _clip(genres[genre], sub_genre, energy, rng)
        wavfile.write(folder / f"{name}.wav", RATE, (samples * 32767).astype(np.int16))


def _clip(genre: Genre, sub_genre: str, energy: float, rng: np.random.Generator) -> Wave:
    """The genre sets the instrument and the rhythm, and the sub-genre the scale."""
    style = np.random.default_rng(MUSIC.index(genre))
    time = np.arange(RATE * SECONDS, dtype=np.float32) / RATE
    step_seconds = 30 / (genre.tempo * rng.uniform(0.92, 1.08))
    steps = (time / step_seconds).astype(np.int32)
    since, steps = time - steps.astype(np.float32) * step_seconds, steps % STEPS

    strengths = style.uniform(0.1, 1, HARMONICS) * rng.uniform(0.7, 1.3, HARMONICS)
    strengths /= np.arange(1, HARMONICS + 1) ** (2.2 - 1.8 * energy)
    table = np.fft.irfft(np.append(0, strengths), TABLE).astype(np.float32)
    table /= np.abs(table).max()

    def voice(notes: NDArray[np.integer]) -> Wave:
        hertz = (440 * 2 ** ((notes - 69) / 12)).astype(np.float32)
        return table[(hertz[steps] * time * TABLE).astype(np.int32) % TABLE]

    scale = rng.integers(55, 62) + np.array(SCALES[genre.sub_genres.index(sub_genre) % len(SCALES)])
    roots = rng.choice(scale[:3], STEPS // 4).repeat(4)
    plucked = np.exp(-since * (1 + 9 * genre.acoustic)) * np.minimum(1, since * 200)
    sound = 0.3 * (voice(roots - 12) + voice(roots - 5)) + plucked * voice(rng.choice(scale, STEPS))

    kicks = (np.arange(STEPS) % 4 == 0) | (style.random(STEPS) < 0.3 * energy)
    hats = style.random(STEPS) < energy
    kick = np.sin(since * (2 * np.pi * 60)) * np.exp(-18 * since) * kicks[steps]
    hat = rng.standard_normal(len(time), np.float32) * np.exp(-50 * since) * hats[steps]
    sound += max(0, energy - 0.2) * (2 * kick + 0.5 * hat)
    fade = np.minimum(1, 20 * np.minimum(time, SECONDS - time))
    return np.tanh(sound * (0.3 + 2 * energy**3)) * fade * (0.3 + 0.5 * energy)
