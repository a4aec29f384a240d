"""`impl`: implicit matrix factorization (equation 1), the paper's baseline and the talk's WALS."""

from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.settings import ModelSettings


def factorize(
    training: Training, settings: ModelSettings, parameters: Parameters
) -> AlternatingLeastSquares:
    """Listeners x warm tracks, with alpha set so that the positives weigh as much as the zeros."""
    matrix = training.positives.matrix()[:, training.warm]
    listeners, tracks = matrix.shape
    alpha = max(1.0, (listeners * tracks - matrix.nnz) / matrix.nnz)
    with threadpool_limits(1, "blas"):  # implicit runs its own threads
        model = AlternatingLeastSquares(
            factors=settings.factors,
            alpha=alpha,
            regularization=parameters["lambda_over_alpha"] * alpha,
            num_threads=training.compute.threads,
            random_state=settings.seed,
        )
        model.fit(sparse.csr_matrix(matrix), show_progress=False)
    return model


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    return Fit(
        Embedding.of_some(factorize(training, settings, parameters).item_factors, training.warm)
    )


IMPL = Recipe(
    "impl",
    "Implicit ALS over listeners and tracks, with alpha balancing the positives against the zeros.",
    fit,
    Embedding,
    # Good values of lambda grow with alpha, and are some five orders above the library's default.
    defaults={"lambda_over_alpha": 3.0},
    space={"lambda_over_alpha": Between(0.5, 12.0, log=True)},
)
