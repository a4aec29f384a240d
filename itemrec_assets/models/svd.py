"""`svd`: the unweighted factorization that the talk sets beside WALS."""

from functools import partial

import numpy as np
from scipy import linalg, sparse

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.kernels.sums import multiply_rows
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.models.tall import LARGE, Tall, map_rows, principal_axes, random_rows, transform
from itemrec_assets.project.progress import progress
from itemrec_assets.project.settings import ModelSettings

SPARE, PASSES = 32, 10
"""Directions that the block method follows beyond the rank, and its passes over the positives."""
BYTES_A_POSITIVE = 24
SCIPY_COPIES = 4  # of the vectors, which the block method holds once


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    positives, listeners = training.count("positives"), training.listener_count("positives")
    tracks = int(training.warm.sum())
    most = min(listeners, tracks)
    rank = min(max(2, round(settings.factors * parameters["share_of_factors"])), most)
    copies = 1 if positives > LARGE else SCIPY_COPIES
    training.compute.require(
        f"SVD on {tracks:,} tracks and {listeners:,} listeners",
        copies * 4 * (rank + SPARE) * (tracks + max(listeners, len(training)))
        + BYTES_A_POSITIVE * positives,
    )
    matrix = training.matrix()
    if positives > LARGE:
        values, vectors = block_svd(matrix, rank, settings.seed, training.compute.threads)
    else:
        _, values, rows = (
            sparse.linalg.svds(matrix, rank, random_state=settings.seed)
            if rank < most
            else linalg.svd(matrix.toarray(), full_matrices=False)
        )
        vectors = rows.T
    vectors *= np.maximum(values, 0) ** parameters["exponent"]
    return Fit(Embedding.of_some(vectors, training.warm))


def block_svd(matrix: sparse.csr_array, rank: int, seed: int, threads: int) -> tuple[Tall, Tall]:
    """The largest singular values and their right vectors, by randomized subspace iteration.

    Each pass multiplies the basis by X'X - shift. A shift of half the least eigenvalue that it
    follows shrinks all those below it the most.
    """
    (listeners, tracks), by_track = matrix.shape, matrix.T.tocsr()
    width, shift = min(rank + SPARE, listeners, tracks), 0.0
    basis, image = random_rows(tracks, width, np.random.default_rng(seed)), Rows(listeners, width)
    vectors = basis.array[:, :width]
    vectors -= 0.5
    for done in range(PASSES):
        _multiply(image, matrix, basis, 0, threads)
        _multiply(basis, by_track, image, -shift, threads)
        squares, axes = principal_axes(vectors, threads)
        lengths = np.sqrt(np.maximum(squares, 1e-12 * squares[0]))
        transform(vectors, axes / lengths, threads)
        if done:  # the first basis was not of unit vectors
            shift = max(shift, float(lengths[-1] + shift) / 2)
        progress(f"Pass {done + 1} of {PASSES}")
    _multiply(image, matrix, basis, 0, threads)
    squares, axes = principal_axes(image.array[:, :width], threads)
    transform(vectors, axes, threads)
    return np.sqrt(squares[:rank]).astype(np.float32), vectors[:, :rank]


def _multiply(out: Rows, ones: sparse.csr_array, dense: Rows, kept: float, threads: int) -> None:
    product = partial(multiply_rows, out, dense, ones.indptr, ones.indices, np.float32(kept))
    map_rows(lambda span: product(span.start, span.stop), len(out.array), threads)


SVD = Recipe(
    "svd",
    "Truncated SVD of listeners x tracks, in which a zero weighs as much as a positive.",
    fit,
    Embedding,
    defaults={"exponent": 2.0, "share_of_factors": 0.75},
    space={"exponent": Between(0.0, 4.0), "share_of_factors": Between(0.1, 1.0, log=True)},
)
