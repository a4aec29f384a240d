"""`popular` and `same_artist`: what needs no learning, and so what any model has to beat."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.lists import Lists, top_of_rows
from itemrec_assets.models.products import SparseProduct
from itemrec_assets.models.recipe import Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Scorer, Similarity, Tracks
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.settings import ModelSettings

BYTES_A_TRACK = 300


@dataclass(frozen=True)
class OneList(Similarity):
    """The same scores for every seed."""

    scores: NDArray[np.float32]
    known: Mask

    def scorer(self, candidates: Tracks) -> Scorer:
        return lambda seeds: np.tile(self.scores[candidates], (len(seeds), 1))

    def _top(self, seeds: Tracks, candidates: Tracks, n: int, threads: int) -> Lists:
        top = top_of_rows(self.scores[None, candidates], n)
        return Lists._make(array.repeat(len(seeds), axis=0) for array in top)

    def save(self, folder: Path) -> None:
        np.save(folder / "scores.npy", self.scores)

    @classmethod
    def load(cls, folder: Path) -> OneList:
        scores = np.load(folder / "scores.npy")
        return cls(scores, np.ones(len(scores), bool))


def _popularity(training: Training) -> NDArray[np.float32]:
    """Positives, and a half to keep a track with none in its artist's lists."""
    training.compute.require(f"Counting {len(training):,} tracks", len(training) * BYTES_A_TRACK)
    return training.popularity.astype(np.float32) + 0.5


def fit_popular(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    return Fit(OneList(_popularity(training), np.ones(len(training), bool)))


def fit_same_artist(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    popularity, creators = _popularity(training), training.creators
    if not creators.nnz:
        raise NotFeasible("The catalogue names no artists.")
    by_artist = (creators.T @ sparse.diags_array(popularity)).tocsr()
    return Fit(SparseProduct(creators, by_artist, np.ones(len(training), bool)))


POPULAR = Recipe("popular", "The most popular tracks, whatever the seed.", fit_popular, OneList)
SAME_ARTIST = Recipe(
    "same_artist",
    "The other tracks of the seed's artist, most popular first.",
    fit_same_artist,
    SparseProduct,
)
