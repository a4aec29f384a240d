"""A track's published vector: taste, detail and doubt side by side, as long as it is popular."""

import numpy as np
import polars as pl

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.itemx.design import scatter
from itemrec_assets.models.itemx.evidence import Evidence, Floats
from itemrec_assets.models.kernels.cosine_pairs import Window, add_company
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.recipe import Parameters
from itemrec_assets.project.directions import unit
from itemrec_assets.project.settings import ModelSettings

VIEW_SHARE = 0.42  # of the factors: 63 of 150, which with the AdaGrad sum is four cache lines
COMPANY = Window(4, 0.9)
SMOOTHING = 1.5
CROWD = 20  # people; with fewer, a lone listener's word is all that there can be
LENGTH_EXPONENT = 0.1
ARTIST_DOUBT, TRACK_DOUBT = 0.6, 0.45  # on the word of one person


def view_factors(factors: int) -> int:
    return max(1, round(VIEW_SHARE * factors))


def assemble(
    taste: Floats,
    detail: Floats,
    training: Training,
    evidence: Evidence,
    parameters: Parameters,
    settings: ModelSettings,
) -> Floats:
    """`taste` has been smoothed."""
    vectors, width = np.empty((len(training), settings.factors), np.float32), taste.shape[1]
    vectors[:, :width] = taste
    np.multiply(detail, np.float32(parameters["detail_weight"]), out=vectors[:, width : 2 * width])
    doubts = vectors[:, 2 * width :]
    scatter(doubts, _owners(training, parameters), np.ones(len(training)), settings.seed + 1)
    unit(doubts, out=doubts)
    doubts *= doubt(evidence)[:, None]
    unit(vectors, out=vectors)
    vectors *= (1 + evidence.track_people[:, None]) ** np.float32(LENGTH_EXPONENT)
    return vectors


def smoothed(units: Floats, evidence: Evidence) -> Floats:
    """Each vector, plus the mean of the company that its track keeps."""
    rows, sums = Rows.of(units), Rows(*units.shape)
    for shard in evidence.shards:
        add_company(rows, shard.entries(), COMPANY, sums)
    vectors = sums.array[:, : units.shape[1]]
    vectors *= (SMOOTHING / evidence.mass.clip(1))[:, None]
    vectors += units
    return unit(vectors, out=vectors)


def doubt(evidence: Evidence) -> Floats:
    """How far a track is set apart, in a direction that only its artist's tracks share.

    A cosine has no room for confidence: a track that one person played beside a hit would be that
    hit's nearest neighbour. Setting it apart lowers its cosine with every other artist's tracks.
    """
    apart = ARTIST_DOUBT / evidence.artist_people.clip(1)
    apart += TRACK_DOUBT / np.sqrt(evidence.track_people.clip(1))
    return apart * np.float32(min(1, max(0, evidence.people - 1) / CROWD))


def _owners(training: Training, parameters: Parameters) -> pl.Series:
    """Each track's main artist, or itself where there is none to go by."""
    tracks = training.tracks
    if "creator" not in parameters["features"]:
        return tracks["track_id"]
    return tracks["creators"].list.first().cast(pl.String).fill_null(tracks["track_id"])
