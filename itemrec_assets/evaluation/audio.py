"""Listening alone against listening plus audio, on the seeds that have audio."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from pydantic import BaseModel

from itemrec_assets.evaluation.figures import bins_of, interval, seeds_of
from itemrec_assets.evaluation.ranks import figures_among
from itemrec_assets.interactions.splits import Split
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.audio.listening import AudioEmbedding, strangers
from itemrec_assets.models.similarity import Embedding, Scorer, Tracks
from itemrec_assets.project.directions import Floats
from itemrec_assets.project.markdown import Figure, table

MOST_SEEDS = 1000  # of each kind
MOST_LISTENS, SAMPLED_LISTENS = 3_000_000, 1_000_000
STRANGERS = "unknown artist"
LEFT_OUT = "On validation data audio features did not help itemx, which leaves them out.\n"
SAMPLED = "These models learned from one person in {:,}, and the bins count those people.\n"


class Seen(BaseModel):
    """The figures of one kind of seed, against its warm partners among all warm tracks."""

    seeds: str
    count: int
    mpr_listening: float
    mpr_with_audio: float
    change_interval: tuple[float, float]
    """95%, of the paired change in MPR."""
    mpr_audio_alone: float
    recall_listening: float
    recall_with_audio: float


class AudioComparison(BaseModel):
    rows: list[Seen]
    features_kept: bool
    one_person_in: int
    """Above 1 where the log is so large that all was learned from a sample of its people."""
    picture: str
    """The file, within the project, that shows the audio space before and after learning."""


def one_person_in(training: Training) -> int:
    """The comparison takes another fit, which a large log can afford only on a sample."""
    listens = training.count("listens")
    return 1 if listens <= MOST_LISTENS else listens // SAMPLED_LISTENS


def compare_audio(
    alone: Embedding, featured: Embedding, heard: AudioEmbedding, split: Split
) -> list[Seen]:
    """`itemx` without audio, and with its features or, for an unknown artist, the network."""
    rows, warm = [], split.training.warm
    tested = seeds_of(split.all_pairs[:, np.flatnonzero(warm)])
    tested = tested[heard.hear(tested).any(axis=1)]
    for name, kind in _kinds(split.training).items():
        seeds = np.random.default_rng(0).permutation(tested[kind[tested]])[:MOST_SEEDS]
        if not len(seeds):
            continue
        helped = heard if name == STRANGERS else featured
        before, after, by_audio = (
            figures_among(scorer, split, seeds, warm)
            for scorer in (alone.scorer, helped.scorer, partial(_audio_scorer, heard))
        )
        rows.append(
            Seen(
                seeds=name,
                count=len(seeds),
                mpr_listening=before.mpr.mean(),
                mpr_with_audio=after.mpr.mean(),
                change_interval=interval(after.mpr - before.mpr),
                mpr_audio_alone=by_audio.mpr.mean(),
                recall_listening=before.recall_warm.mean(),
                recall_with_audio=after.recall_warm.mean(),
            )
        )
    return rows


def _audio_scorer(heard: AudioEmbedding, candidates: Tracks) -> Scorer:
    """A seed's direction by its audio alone, against the candidates' own."""
    columns = heard.directions(candidates).T

    def score(seeds: Tracks) -> Floats:
        audio = heard.hear(seeds)
        return audio @ columns[: audio.shape[1]]

    return score


def audio_table(comparison: AudioComparison) -> str:
    def row(seen: Seen) -> list[object]:
        low, high = seen.change_interval
        change = f"{seen.mpr_with_audio - seen.mpr_listening:+.4f} ±{(high - low) / 2:.4f}"
        figures = seen.model_dump() | {"change_interval": Figure(change)}
        return list(figures.values())

    headers = ["seeds", "count", "mpr", "+ audio", "change", "audio alone", "recall", "+ audio"]
    notes = "" if comparison.features_kept else LEFT_OUT
    notes += SAMPLED.format(comparison.one_person_in) if comparison.one_person_in > 1 else ""
    notes += f"The picture: {comparison.picture}"
    return f"{table(headers, map(row, comparison.rows))}\n\n{notes}"


def _kinds(training: Training) -> Mapping[str, Mask]:
    bins, unknown = bins_of(training.counts), strangers(training)
    return {
        **{f"bin {edge}": training.warm & (bins == edge) for edge in np.unique(bins)},
        "cold, played": training.played & ~training.warm,
        "never played": ~training.played & ~unknown,
        STRANGERS: unknown,
    }
