"""A track's published vector: taste, detail and doubt side by side, as long as it is popular."""

import numpy as np
import polars as pl

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.itemx.design import scatter
from itemrec_assets.models.itemx.evidence import Evidence, Floats
from itemrec_assets.models.itemx.views import normalised
from itemrec_assets.models.kernels.cosine_pairs import Window, add_company
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.recipe import Parameters

VIEW_SHARE = 0.42  # of the factors: 63 of 150, which with the AdaGrad sum is four cache lines
COMPANY = Window(5, 0.7)
CROWD = 20  # people; with fewer, a lone listener's word is all that there can be
LENGTH_EXPONENT = 0.1
DOUBT = [0.8, 0.3, 1.0, 0.5]


def view_factors(factors: int) -> int:
    return max(1, round(VIEW_SHARE * factors))


def assemble(
    taste: Floats,
    detail: Floats,
    training: Training,
    evidence: Evidence,
    parameters: Parameters,
    factors: int,
    seed: int,
) -> Floats:
    vectors, width = np.empty((len(training), factors), np.float32), taste.shape[1]
    vectors[:, :width] = smoothed(taste, evidence, parameters["smoothing"])
    vectors[:, width : 2 * width] = detail * np.float32(parameters["detail"])
    owners = pl.col("track_id")
    if "creator" in parameters["features"]:
        owners = pl.coalesce(pl.col("creators").list.first(), owners)
    doubts = vectors[:, 2 * width :]
    scatter(doubts, training.tracks.select(owners).to_series(), np.ones(len(training)), seed + 1)
    normalised(doubts)
    doubts *= doubt(evidence)[:, None]
    normalised(vectors)
    vectors *= (1 + evidence.track_people[:, None]) ** np.float32(LENGTH_EXPONENT)
    return vectors


def smoothed(units: Floats, evidence: Evidence, weight: float) -> Floats:
    """Each vector, plus the mean of the company that its track keeps."""
    sums = Rows(*units.shape)
    add_company(Rows.of(units), evidence.entries, COMPANY, sums)
    vectors = sums.array[:, : units.shape[1]]
    vectors *= (weight / evidence.mass.clip(1))[:, None]
    vectors += units
    return normalised(vectors)


def doubt(evidence: Evidence) -> Floats:
    """How far a track is set apart, in a direction that only its artist's tracks share.

    A cosine has no room for confidence: a track that one person played beside a hit would be that
    hit's nearest neighbour. Setting it apart lowers its cosine with every other artist's tracks.
    """
    a, b, p, q = DOUBT
    apart = a / evidence.artist_people.clip(1) ** p + b / evidence.track_people.clip(1) ** q
    return apart * np.float32(min(1, max(0, evidence.people - 1) / CROWD))
