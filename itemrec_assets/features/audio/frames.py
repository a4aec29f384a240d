"""MFCC, spectral contrast, chroma, loudness and tempo, all from one spectrogram.

The definitions and their constants are librosa's defaults, so that the two can be compared.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from itemrec_assets.project.directions import Floats

RATE, WINDOW, HOP = 22_050, 2048, 512
HERTZ = fft.rfftfreq(WINDOW, 1 / RATE)
MELS, COEFFICIENTS = 128, 20
RANGE_DB = 80
OCTAVES = (0, 200, 400, 800, 1600, 3200, 6400, RATE)
EXTREME_SHARE = 0.02  # of a band's bins make its peak, and as many its valley
PULSE_FRAMES = 8 * RATE // HOP
USUAL_TEMPO, FASTEST_TEMPO = 120, 320
FRAMES_AT_ONCE = 64  # which stay in the processor's cache


class Frames(NamedTuple):
    """The arrays have a row for every HOP samples."""

    mfcc: Floats
    contrast: Floats
    chroma: Floats
    loudness: Floats
    """The root mean square, in decibels below full scale."""
    onsets: Floats
    """How much the spectrum has risen since the frame before."""
    tempo: float
    """In beats a minute."""
    pulse: float
    """How like itself the rhythm is one beat later, from 0 to 1."""

    @classmethod
    def of(cls, samples: Floats) -> Frames:
        windows = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)[::HOP]
        starts = range(0, len(windows), FRAMES_AT_ONCE)
        parts = (_spectral(windows[start : start + FRAMES_AT_ONCE]) for start in starts)
        mels, pitches, peaks, valleys = map(np.concatenate, zip(*parts, strict=True))
        mels = _decibels(mels)
        onsets = np.diff(mels, axis=0, prepend=mels[:1]).clip(0).mean(axis=1)
        return cls(
            fft.dct(mels, norm="ortho")[:, :COEFFICIENTS],
            _decibels(peaks) - _decibels(valleys),
            pitches / pitches.max(axis=1, keepdims=True).clip(1e-30),
            _decibels(np.einsum("ij,ij->i", windows, windows) / WINDOW),
            onsets,
            *_beat(onsets),
        )


def _spectral(windows: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The power in each mel band and pitch class, and each octave's peak and valley."""
    magnitudes = np.abs(fft.rfft(windows * _hann(WINDOW), overwrite_x=True))
    power = np.square(magnitudes) @ _filters()
    bands = [(np.sort(magnitudes[:, bins]), count) for bins, count in _octaves()]
    peaks = np.column_stack([band[:, -count:].sum(axis=1) / count for band, count in bands])
    valleys = np.column_stack([band[:, :count].sum(axis=1) / count for band, count in bands])
    return power[:, :MELS], power[:, MELS:], peaks, valleys


def _beat(onsets: Floats) -> tuple[float, float]:
    """The lag at which onsets repeat most, with a lean of an octave's width to the usual tempo."""
    padded = np.pad(onsets, PULSE_FRAMES // 2)
    windows = sliding_window_view(padded, PULSE_FRAMES)[: len(onsets) : 16] * _hann(PULSE_FRAMES)
    echoes = fft.irfft(np.abs(fft.rfft(windows, 1024)) ** 2)[:, :PULSE_FRAMES]
    strengths = (echoes[:, 1:] / echoes[:, :1].clip(1e-30)).mean(axis=0).clip(0)
    tempi = 60 * RATE / HOP / np.arange(1, PULSE_FRAMES)
    scores = np.log1p(1e6 * strengths) - np.log2(tempi / USUAL_TEMPO) ** 2 / 2
    best = np.where(tempi < FASTEST_TEMPO, scores, -np.inf).argmax()
    return float(tempi[best]), float(strengths[best])


def _decibels(power: Floats) -> Floats:
    levels = 10 * np.log10(power.clip(1e-10))
    return levels.clip(levels.max() - RANGE_DB)


@cache
def _hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


@cache
def _octaves() -> list[tuple[slice, int]]:
    """Each band's bins, which begin one below its edge, and how many of them make an extreme."""
    bands = []
    for low, high in pairwise(np.searchsorted(HERTZ, OCTAVES).tolist()):
        first = max(0, low - 1)
        count = max(1, round(EXTREME_SHARE * (high - first)))
        bands.append((slice(first, high - (high < len(HERTZ))), count))
    return bands


@cache
def _filters() -> Floats:
    """Bins x (mel bands, then pitch classes)."""
    return np.hstack([_mel_filters(), _pitch_filters()]).astype(np.float32)


def _mel_filters() -> Floats:
    """Triangles of equal area on Slaney's scale: linear to 1 kHz, or 15 mels, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, MELS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    corners = sliding_window_view(edges, 3)
    return np.column_stack([np.interp(HERTZ, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners])


def _pitch_filters() -> Floats:
    """A bell around each pitch class from C up, fading over two octaves each side of 880 Hz."""
    notes = 69 + 12 * np.log2(np.append(HERTZ, RATE / 2 + HERTZ[1]).clip(HERTZ[1] / 2**1.5) / 440)
    notes, widths = notes[:-1, None], np.diff(notes).clip(1)[:, None]
    apart = (notes - np.arange(12) + 6) % 12 - 6
    bells = np.exp(-2 * (apart / widths) ** 2)
    fade = np.exp(-(((notes - 81) / 24) ** 2) / 2)
    return fade * bells / np.linalg.norm(bells, axis=1, keepdims=True)
