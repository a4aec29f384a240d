"""A track's frames, pooled over time into one row of numbers."""

import numpy as np
from scipy import fft

from itemrec_assets.features.audio.frames import MELS, Frames
from itemrec_assets.project.directions import Floats

VERSION = "1"
"""Raise it when the same file would give other numbers."""


def pooled(samples: Floats) -> Floats:
    """Only the last number, the loudness, changes when a recording is turned up or down."""
    frames = Frames.of(samples)
    loudness = 10 * np.log10(np.mean(10 ** (frames.loudness / 10)))
    timbre = frames.mfcc.copy()
    timbre[:, 0] -= loudness * MELS**0.5
    # The strength of each interval in a chord, which is the same in every key.
    harmony = np.abs(fft.rfft(frames.chroma))
    series = np.column_stack([timbre, frames.contrast, harmony, frames.onsets])
    movement = np.abs(series[2:] - series[:-2]).mean(axis=0)
    return np.hstack(
        [
            series.mean(axis=0),
            np.log(0.01 + series.std(axis=0)),
            np.log(0.01 + movement),
            frames.chroma.mean(axis=0),
            [np.log2(frames.tempo), frames.pulse, np.log(0.1 + frames.loudness.std()), loudness],
        ],
        dtype=np.float32,
    )
