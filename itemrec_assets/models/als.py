"""`impl`: implicit matrix factorization (equation 1), the paper's baseline and the talk's WALS."""

from functools import partial

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.kernels.least_squares import solve_rows
from itemrec_assets.models.kernels.rows import Rows, padded
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.models.tall import LARGE, Tall, map_rows, principal_axes, random_rows, transform
from itemrec_assets.project.progress import progress
from itemrec_assets.project.settings import ModelSettings

SWEEPS, FIRST_SIZE = 15, 0.01  # as in implicit
BYTES_A_POSITIVE = 24


def factorize(
    training: Training, settings: ModelSettings, parameters: Parameters
) -> AlternatingLeastSquares:
    """Listeners x warm tracks, by the implicit library."""
    matrix = training.matrix()
    alpha, ridge = _alpha_and_lambda(matrix, parameters)
    with threadpool_limits(1, "blas"):  # implicit runs its own threads
        model = AlternatingLeastSquares(
            factors=settings.factors,
            alpha=alpha,
            regularization=ridge,
            iterations=SWEEPS,
            num_threads=training.compute.threads,
            random_state=settings.seed,
        )
        model.fit(sparse.csr_matrix(matrix), show_progress=False)
    return model


def factorize_large(training: Training, settings: ModelSettings, parameters: Parameters) -> Tall:
    """The same track vectors but for a rotation: the same start and steps, at less cost a row."""
    matrix, threads = training.matrix(), training.compute.threads
    random, factors = np.random.default_rng(settings.seed), settings.factors
    listeners, tracks = (random_rows(count, factors, random) for count in matrix.shape)
    for side in listeners, tracks:
        side.array *= FIRST_SIZE
    improve, by_track = partial(_improve, *_alpha_and_lambda(matrix, parameters)), matrix.T.tocsr()
    for sweep in range(1, SWEEPS + 1):
        improve(listeners, tracks, matrix, factors, threads)
        improve(tracks, listeners, by_track, factors, threads)
        progress(f"Sweep {sweep} of {SWEEPS}")
    return tracks.array[:, :factors]


def _improve(
    alpha: float, ridge: float, solved: Rows, fixed: Rows, matrix: sparse.csr_array,
    factors: int, threads: int,
) -> None:  # fmt: skip
    squares, axes = principal_axes(fixed.array[:, :factors], threads)
    for side in solved, fixed:
        transform(side.array[:, :factors], axes, threads)
    system = fixed, Rows.of(squares[None] + ridge), matrix.indptr, matrix.indices, np.float32(alpha)
    map_rows(
        lambda span: solve_rows(solved, *system, span.start, span.stop), matrix.shape[0], threads
    )


def _alpha_and_lambda(matrix: sparse.csr_array, parameters: Parameters) -> tuple[float, float]:
    """Alpha is set so that the positives weigh as much as the zeros."""
    listeners, tracks = matrix.shape
    alpha = max(1.0, (listeners * tracks - matrix.nnz) / matrix.nnz)
    return alpha, parameters["lambda_over_alpha"] * alpha


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    positives, listeners = training.count("positives"), training.listener_count("positives")
    tracks = int(training.warm.sum())
    training.compute.require(
        f"ALS on {tracks:,} tracks and {listeners:,} listeners",
        4 * padded(settings.factors) * (tracks + max(listeners, len(training)))
        + BYTES_A_POSITIVE * positives,
    )
    if positives > LARGE:
        vectors = factorize_large(training, settings, parameters)
    else:
        vectors = factorize(training, settings, parameters).item_factors
    return Fit(Embedding.of_some(vectors, training.warm))


IMPL = Recipe(
    "impl",
    "Implicit ALS over listeners and tracks, with alpha balancing the positives against the zeros.",
    fit,
    Embedding,
    # Good values of lambda grow with alpha, and are some five orders above the library's default.
    defaults={"lambda_over_alpha": 3.0},
    space={"lambda_over_alpha": Between(0.5, 12.0, log=True)},
)
