"""Small audio files whose contents are known."""

import numpy as np
import soundfile

RATE = 22_050


def tone(hertz, seconds=1.5, rate=RATE, harmonics=1):
    time = np.arange(int(seconds * rate)) / rate
    waves = [np.sin(2 * np.pi * hertz * k * time) / k for k in range(1, harmonics + 1)]
    return (0.3 * sum(waves)).astype(np.float32)


def beats(tempo, seconds=10, seed=0):
    """Bursts of noise over a chord."""
    time = np.arange(int(seconds * RATE)) / RATE
    bursts = np.random.default_rng(seed).normal(size=len(time)) * np.exp(
        -30 * (time % (60 / tempo))
    )
    chord = tone(220, seconds, harmonics=5) + tone(330, seconds, harmonics=3)
    return (0.15 * bursts + 0.3 * chord).astype(np.float32)


def damaged_mp3(path, samples):
    """With a hole that the decoder can get past, and remarks on."""
    whole = write(path, samples).read_bytes()
    middle = len(whole) // 2
    path.write_bytes(whole[:middle] + bytes(700) + whole[middle + 500 :])
    return path


def write(path, samples, rate=RATE, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    channels = samples.shape[1] if samples.ndim > 1 else 1
    with soundfile.SoundFile(path, "w", rate, channels) as file:
        for name, value in tags.items():
            setattr(file, name, value)
        file.write(samples)
    return path
