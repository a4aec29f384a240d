"""`counts`: co-occurrences, normalised by the popularity of both tracks (the paper's section 1)."""

import numpy as np
from scipy import sparse

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.products import SparseProduct
from itemrec_assets.models.recipe import Between, Fit, OneOf, Parameters, Recipe
from itemrec_assets.project.settings import ModelSettings, WindowSettings


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    """It needs no filters, so it counts over all positives and has lists for cold tracks too."""
    window = WindowSettings(radius=parameters["radius"], weights=parameters["weights"])
    counts = training.count_pairs(training.all_positives, window)
    listeners = np.bincount(training.all_positives.tracks, minlength=len(training))
    scale = sparse.diags_array(
        np.maximum(listeners, 1).astype(np.float32) ** -parameters["exponent"]
    )
    return Fit(SparseProduct(scale.tocsr(), (counts @ scale).tocsr(), listeners > 0))


COUNTS = Recipe(
    "counts",
    "Window co-occurrences, divided by a power of each track's popularity.",
    fit,
    SparseProduct,
    defaults={"exponent": 0.1, "radius": 20, "weights": "linear"},
    space={
        "exponent": Between(-0.5, 1.0),
        "radius": Between(2, 60, log=True),
        "weights": OneOf(("none", "harmonic", "linear")),
    },
)
