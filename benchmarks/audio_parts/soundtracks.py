"""Real audio: the speed of extraction, same-artist retrieval, and finding an original."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.audio_parts.reference import TOLERANCES, by_librosa, differences
from itemrec_assets.features.audio.columns import features_of
from itemrec_assets.features.audio.decoding import decode
from itemrec_assets.features.audio.encoder import Encoder
from itemrec_assets.features.audio.extraction import extract
from itemrec_assets.features.audio.pooling import pooled
from itemrec_assets.models.audio.library import learn_from_labels
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.directions import unit
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.project.settings import ModelSettings

CLIPS, CLIP_SECONDS = 12, 30
FOLDS, REPEATS = 5, 4
COPIES, QUIETER = 24, 0.25


def soundtracks(folder: Path, scratch: Path) -> pl.DataFrame:
    """Each track once, without the sound effects, and with its artist as its only label."""
    files = extract(folder, scratch / "cache", Compute.of())[0].drop_nulls("sound")
    files = files.filter(~pl.col("file").str.contains("sounds/"))
    return files.unique("digest", keep="first", maintain_order=True).with_columns(
        file=f"{folder}/" + pl.col("file"),
        creators=pl.concat_list("artist").list.drop_nulls(),
        tags=pl.lit([], pl.List(pl.String)),
        album=pl.lit(None, pl.String),
    )


def speed(tracks: pl.DataFrame, scratch: Path) -> str:
    import librosa

    long = tracks.filter(pl.col("duration_ms") > 2000 * CLIP_SECONDS)["file"].sample(CLIPS, seed=0)
    rows = []
    for suffix in ("wav", "flac", "ogg", "mp3"):
        clips = [_copy(f, scratch / f"{i}.{suffix}", CLIP_SECONDS) for i, f in enumerate(long)]
        ours = _seconds(lambda clip: pooled(decode(clip).samples), clips)
        theirs = _seconds(lambda clip: by_librosa(librosa.load(clip)[0]), clips)
        times = (Figure(f"{1000 * seconds:.0f}") for seconds in (ours, theirs))
        rows.append([suffix, *times, Figure(f"{theirs / ours:.1f}x")])
    found = pl.DataFrame([differences(decode(clip).samples) for clip in clips])
    worst = [[n, Figure(f"{found[n].max():.1e}"), most] for n, most in TOLERANCES.items()]
    return "\n\n".join(
        [
            table(["30-second clip", "itemrec, ms", "librosa, ms", "speed-up"], rows),
            table(["feature", "mean difference, worst clip", "tolerance"], worst),
            f"The tempo is librosa's on {(found['tempo'] < 1e-6).sum()} of {CLIPS} clips.",
        ]
    )


def same_artist(tracks: pl.DataFrame) -> str:
    """Each held-out track ranks the tracks that the network was trained on."""
    tracks = tracks.drop_nulls("artist")
    artists, features = tracks["artist"].to_numpy(), _features(tracks)
    figures: dict[str, list[tuple[float, float]]] = {"learned": [], "raw": [], "chance": []}
    for repeat in range(REPEATS):
        random = np.random.default_rng(repeat)
        folds = random.permutation(len(tracks)) % FOLDS
        for held in (folds == fold for fold in range(FOLDS)):
            encoder = learn_from_labels(tracks.filter(~held), ModelSettings())
            same = artists[held, None] == artists[~held]
            spaces = {"learned": encoder.encode(features), "raw": _raw(encoder, features)}
            for name, vectors in spaces.items():
                figures[name] += _precisions(vectors[held] @ vectors[~held].T, same)
            for _ in range(50):
                figures["chance"] += _precisions(random.random(same.shape), same)
    rows = [[name, *np.mean(values, axis=0).tolist()] for name, values in figures.items()]
    return table(
        [f"{len(tracks)} tracks", "first is by the artist", "mean average precision"], rows
    )


def originals(tracks: pl.DataFrame, scratch: Path) -> str:
    encoder = learn_from_labels(tracks, ModelSettings())
    vectors, found = encoder.encode(_features(tracks)), 0
    for track in np.random.default_rng(0).permutation(len(tracks))[:COPIES].tolist():
        copy = _copy(tracks["file"][track], scratch / "copy.mp3", gain=QUIETER)
        found += (vectors @ encoder.encode(pooled(decode(copy).samples)[None])[0]).argmax() == track
    return (
        f"An MP3 copy, 12 dB quieter, finds its original first among {len(tracks)} tracks"
        f" {found} times in {COPIES}."
    )


def _features(tracks: pl.DataFrame) -> np.ndarray:
    return features_of(tracks, "sound", np.arange(len(tracks)))


def _raw(encoder: Encoder, features: np.ndarray) -> np.ndarray:
    return unit(encoder.standardised(features))


def _precisions(scores: np.ndarray, same: np.ndarray) -> list[tuple[float, float]]:
    ranked = np.take_along_axis(same, np.argsort(-scores, axis=1), 1)[same.any(axis=1)]
    precisions = ranked.cumsum(axis=1) / np.arange(1, same.shape[1] + 1)
    return [(row[0], values[row].mean()) for row, values in zip(ranked, precisions, strict=True)]


def _copy(source: str, target: Path, seconds: int | None = None, gain: float = 1) -> Path:
    """Of the whole file, or of so many seconds from as far in."""
    with soundfile.SoundFile(source) as given:
        frames = given.seek(seconds * given.samplerate) if seconds else -1
        with soundfile.SoundFile(target, "w", given.samplerate, given.channels) as file:
            for block in given.blocks(1 << 16, frames=frames, dtype="float32"):
                file.write(block * gain)
    return target


def _seconds(work: Callable[[Path], object], clips: Sequence[Path]) -> float:
    """Of one core, for one clip, once everything is loaded and compiled."""
    with threadpool_limits(1):
        work(clips[0])
        began = time.process_time()
        for clip in clips:
            work(clip)
        return (time.process_time() - began) / len(clips)
