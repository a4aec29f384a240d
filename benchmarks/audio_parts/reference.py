"""The same features by the usual separate calls to librosa."""

import numpy as np

from itemrec_assets.features.audio.frames import RATE, Frames

TOLERANCES = {"mfcc": 0.01, "contrast": 0.5, "chroma": 0.001, "loudness": 0.01}
"""For the mean difference over a clip's frames: in decibels, but for chroma, which runs to 1.

A valley can be as low as the rounding of a single-precision FFT, where librosa uses double.
"""


def by_librosa(samples: np.ndarray) -> dict[str, np.ndarray]:
    """Chroma assumes concert pitch, as itemrec's does, which spares librosa a slow estimate."""
    from librosa import amplitude_to_db, feature

    return {
        "mfcc": feature.mfcc(y=samples, sr=RATE).T,
        "contrast": feature.spectral_contrast(y=samples, sr=RATE).T,
        "chroma": feature.chroma_stft(y=samples, sr=RATE, tuning=0).T,
        "loudness": amplitude_to_db(feature.rms(y=samples))[0],
        "tempo": feature.tempo(y=samples, sr=RATE)[0],
    }


def differences(samples: np.ndarray) -> dict[str, float]:
    """That of the tempo is a share of it."""
    ours, theirs = Frames.of(samples)._asdict(), by_librosa(samples)
    found = {name: float(np.abs(ours[name] - theirs[name]).mean()) for name in theirs}
    return found | {"tempo": found["tempo"] / ours["tempo"]}
