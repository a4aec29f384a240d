"""A few seeds' neighbours by name, since people judge a model by looking at it."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from operator import or_

import numpy as np
import polars as pl
from pydantic import BaseModel

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.similarity import Similarity, Tracks
from itemrec_assets.project.markdown import table, text

POPULARITY_RANKS = (0, 0.02, 0.3)  # a hit, a well-known track and one from the tail
LENGTH = 8


class Sample(BaseModel):
    seed: str
    listeners: int
    neighbours: dict[str, list[str]]
    """By model."""


def sample_neighbours(models: Mapping[str, Similarity], training: Training) -> list[Sample]:
    by_count = np.argsort(-training.counts, kind="stable")[: training.warm.sum()]
    seeds = by_count[np.unique((np.array(POPULARITY_RANKS) * len(by_count)).astype(int))]
    lists = {
        name: m.neighbours(seeds, training.played, LENGTH).tracks for name, m in models.items()
    }
    return [
        Sample(
            seed=seed,
            listeners=training.counts[seeds[row]],
            neighbours={name: _names(training, tracks[row]) for name, tracks in lists.items()},
        )
        for row, seed in enumerate(_names(training, seeds))
    ]


def side_by_side(models: Sequence[Sequence[Sample]]) -> list[Sample]:
    """From each model's samples, which are of the same seeds."""
    return [
        row[0].model_copy(update={"neighbours": reduce(or_, (each.neighbours for each in row))})
        for row in zip(*models, strict=True)
    ]


def samples_markdown(samples: Sequence[Sample]) -> str:
    return "\n\n".join(
        f"**{text(sample.seed)}** ({sample.listeners:,} listeners)\n\n"
        + table(list(sample.neighbours), zip_longest(*sample.neighbours.values()))
        for sample in samples
    )


def _names(training: Training, tracks: Tracks) -> list[str]:
    title = pl.coalesce("title", "track_id")
    name = pl.concat_str("artist", title, separator=" - ", ignore_nulls=True)
    return training.tracks[tracks[tracks != NO_TRACK]].select(name).to_series().to_list()
