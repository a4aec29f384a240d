"""`svd`: the unweighted factorization that the talk sets beside WALS."""

import numpy as np
from scipy import linalg, sparse

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.settings import ModelSettings


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    matrix = training.positives.matrix()[:, training.warm]
    rank = min(max(2, round(settings.factors * parameters["share_of_factors"])), min(matrix.shape))
    if rank < min(matrix.shape):
        _, values, tracks = sparse.linalg.svds(matrix, rank, random_state=settings.seed)
    else:
        _, values, tracks = linalg.svd(matrix.toarray(), full_matrices=False)
    vectors = tracks.T * np.maximum(values, 0) ** parameters["exponent"]
    return Fit(Embedding.of_some(vectors, training.warm))


SVD = Recipe(
    "svd",
    "Truncated SVD of listeners x tracks, in which a zero weighs as much as a positive.",
    fit,
    Embedding,
    defaults={"exponent": 2.0, "share_of_factors": 0.75},
    space={"exponent": Between(0.0, 4.0), "share_of_factors": Between(0.1, 1.0, log=True)},
)
