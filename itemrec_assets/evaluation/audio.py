"""Listening alone against listening plus audio, on the seeds that have audio."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from itemrec_assets.evaluation.figures import bins_of, interval, seeds_of
from itemrec_assets.evaluation.ranks import TOP
from itemrec_assets.interactions.splits import Split
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.audio.listening import AudioEmbedding, strangers
from itemrec_assets.models.similarity import Embedding, Tracks, blocks
from itemrec_assets.project.markdown import Figure, table

MOST_SEEDS = 1000  # of each kind
STRANGERS = "unknown artist"
LEFT_OUT = "On validation data audio features did not help itemx, which leaves them out.\n"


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
    picture: str
    """The file, within the project, that shows the audio space before and after learning."""


def compare_audio(
    alone: Embedding, featured: Embedding, heard: AudioEmbedding, split: Split
) -> list[Seen]:
    """`itemx` without audio, and with its features or, for an unknown artist, the network."""
    rows, warm, width = [], split.training.warm, heard.audio.shape[1]
    tested = seeds_of(split.all_pairs[:, np.flatnonzero(warm)])
    tested = tested[heard.audio[tested].any(axis=1)]
    for name, kind in _kinds(split.training).items():
        seeds = np.random.default_rng(0).permutation(tested[kind[tested]])[:MOST_SEEDS]
        if not len(seeds):
            continue
        helped = heard if name == STRANGERS else featured
        before, after = (ranks(e.unit, e.unit, seeds, warm, split) for e in (alone, helped))
        by_audio = ranks(heard.audio, heard.unit[:, :width], seeds, warm, split)
        rows.append(
            Seen(
                seeds=name,
                count=len(seeds),
                mpr_listening=before[0].mean(),
                mpr_with_audio=after[0].mean(),
                change_interval=interval(after[0] - before[0]),
                mpr_audio_alone=by_audio[0].mean(),
                recall_listening=before[1].mean(),
                recall_with_audio=after[1].mean(),
            )
        )
    return rows


def ranks(
    queries: NDArray[np.floating],
    vectors: NDArray[np.floating],
    seeds: Tracks,
    among: Mask,
    split: Split,
) -> NDArray[np.float64]:
    """Each seed's MPR, then each one's recall, by the product of its query with `vectors`.

    A seed need not be in `among`, but must have a partner there.
    """
    rivals, figures = np.flatnonzero(among), []
    pairs, columns = split.all_pairs[:, rivals], vectors[rivals].T
    for some in blocks(seeds, len(rivals)):
        for seed, scores in zip(some, queries[some] @ columns, strict=True):
            partners = scores[pairs.indices[pairs.indptr[seed] : pairs.indptr[seed + 1]]]
            others = np.sort(scores[rivals != seed])
            above = len(others) - others.searchsorted(partners, "right")
            tied = len(others) - others.searchsorted(partners, "left") - above
            mpr = (above + (tied - 1) / 2) / (len(others) - 1)
            figures.append((mpr.mean(), ((TOP - above) / tied).clip(0, 1).mean()))
    return np.array(figures).T


def audio_table(comparison: AudioComparison) -> str:
    def row(seen: Seen) -> list[object]:
        low, high = seen.change_interval
        change = f"{seen.mpr_with_audio - seen.mpr_listening:+.4f} ±{(high - low) / 2:.4f}"
        figures = seen.model_dump() | {"change_interval": Figure(change)}
        return list(figures.values())

    headers = ["seeds", "count", "mpr", "+ audio", "change", "audio alone", "recall", "+ audio"]
    notes = ("" if comparison.features_kept else LEFT_OUT) + f"The picture: {comparison.picture}"
    return f"{table(headers, map(row, comparison.rows))}\n\n{notes}"


def _kinds(training: Training) -> Mapping[str, Mask]:
    bins, unknown = bins_of(training.counts), strangers(training)
    return {
        **{f"bin {edge}": training.warm & (bins == edge) for edge in np.unique(bins)},
        "cold, played": training.played & ~training.warm,
        "never played": ~training.played & ~unknown,
        STRANGERS: unknown,
    }
