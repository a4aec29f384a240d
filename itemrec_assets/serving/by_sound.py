"""Queries in the audio embedding: what sounds like a track or a file, and which tags suit it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.tables import SOUND
from itemrec_assets.serving.arrays import Floats, Numbers, best_first
from itemrec_assets.serving.audio import Audio
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import scan

File = str | os.PathLike[str]


@dataclass
class Tag:
    name: str
    score: float
    """The cosine of the tag and the sound."""


def audio_of(model: Model) -> Audio:
    if not model.audio:
        raise ItemrecError(
            "This model knows no audio. Set audio.folder or catalogue.audio_features in"
            " itemrec.toml, and run again."
        )
    return model.audio


def hear(model: Model, file: File) -> Floats:
    return audio_of(model).hear(Path(file).expanduser())


def like_file(model: Model, file: File, n: int, rules: Rules, probes: Sequence[int]) -> list[Hit]:
    return _nearest(model, hear(model, file), None, n, rules, probes)


def like_track(model: Model, track: int, n: int, rules: Rules, probes: Sequence[int]) -> list[Hit]:
    return _nearest(model, _direction(model, track), np.array([track]), n, rules, probes)


def tags_of(model: Model, sound: int | File, n: int) -> list[Tag]:
    """Of a track or a file, by the network that gave it its direction."""
    audio = audio_of(model)
    direction = _direction(model, sound) if isinstance(sound, int) else hear(model, sound)
    encoder = audio.encoders[audio.source(sound) if isinstance(sound, int) else SOUND.name]
    if not len(encoder.tags):
        raise ItemrecError(
            "The network has learned no tags, since no two tracks with audio share one. Give them"
            " genre tags, or set catalogue.tags, and run again."
        )
    scores = encoder.tag_vectors @ direction
    return [Tag(str(encoder.tags[i]), round(float(scores[i]), 6)) for i in best_first(scores, n)]


def _direction(model: Model, track: int) -> Floats:
    if not (audio := audio_of(model)).known[track]:
        label = model.catalogue.describe(track).label
        raise ItemrecError(f"There is no audio for {label!r}. Give its file with --audio-file.")
    return audio.direction(track)


def _nearest(
    model: Model,
    direction: Floats,
    seeds: Numbers | None,
    n: int,
    rules: Rules,
    probes: Sequence[int],
) -> list[Hit]:
    audio = audio_of(model)
    score = partial(audio.cosines, direction=direction)
    ranking = scan(audio.cells, direction, score, rules.allowed(model, seeds) & audio.known, probes)
    return Lineup(model.catalogue, rules.caps, barred=seeds).fill(ranking, n).hits()
