"""`ease`: the closed-form linear autoencoder of Steck (2019).

With X as listeners x tracks and P = (X'X + lambda I)^-1, track j scores -P[i, j] / P[j, j] for seed
i. Where listeners are the fewer, the Woodbury identity gives the same from a smaller inverse.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.products import DenseProduct
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.project.settings import ModelSettings


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    listeners, tracks = training.listener_count("positives"), int(training.warm.sum())
    side = min(listeners, tracks)
    training.compute.require(
        f"EASE on {tracks:,} tracks and {listeners:,} listeners",
        4 * side * (2 * side + 2 * tracks) + 24 * training.count("positives"),
    )
    matrix = training.matrix()
    rows = sparse.eye_array(len(training), dtype=np.float32, format="csr")[:, training.warm]
    if listeners < tracks:
        solved = matrix.T.tocsr() @ _ridge_inverse(matrix, parameters["lambda"])
        solved /= 1 - matrix.T.multiply(solved).sum(axis=1)[:, None]
        left = (rows @ matrix.T).sorted_indices()
        return Fit(DenseProduct(left, np.ascontiguousarray(solved.T), training.warm))
    inverse = _ridge_inverse(matrix.T.tocsr(), parameters["lambda"])
    inverse /= -inverse.diagonal().copy()
    return Fit(DenseProduct(rows, inverse, training.warm))


def _ridge_inverse(rows: sparse.csr_array, ridge: float) -> NDArray[np.float32]:
    gram = (rows @ rows.T).toarray()
    gram[np.diag_indices_from(gram)] += ridge
    return np.ascontiguousarray(linalg.inv(gram, overwrite_a=True, assume_a="pos"))


EASE = Recipe(
    "ease",
    "EASE, a closed-form linear autoencoder over listeners and tracks.",
    fit,
    DenseProduct,
    defaults={"lambda": 700.0},
    space={"lambda": Between(10.0, 10_000.0, log=True)},
    keeps_histories=True,
)
