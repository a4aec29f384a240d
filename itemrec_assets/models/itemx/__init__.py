"""`itemx`: the cosine FM, which gives a vector to every track in the catalogue.

`evidence` weighs the listens, `design` lists each track's features, `views` trains their rows,
`vectors` puts the result together, and `state` carries it over to the next refresh.
"""

from pathlib import Path

import numpy as np

from itemrec_assets.features.groups import GROUPS, groups_of
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.itemx.design import Design
from itemrec_assets.models.itemx.evidence import Evidence
from itemrec_assets.models.itemx.state import State, recipe_of
from itemrec_assets.models.itemx.vectors import assemble, view_factors
from itemrec_assets.models.itemx.views import first_rows, train, unit_vectors, views
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.settings import ModelSettings

__all__ = ["GROUPS", "ITEMX", "groups_of", "resume"]


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    return Fit(*_fit(training, settings, parameters, None, None))


def resume(
    training: Training,
    settings: ModelSettings,
    parameters: Parameters,
    start: Path | None,
    keep: Path | None,
) -> Embedding:
    """A warm start from the state in the folder `start`, which leaves its own state in `keep`.

    It is a full fit if there is no such state, or one from other settings or later events.
    """
    return _fit(training, settings, parameters, start, keep)[0]


def _fit(
    training: Training,
    settings: ModelSettings,
    parameters: Parameters,
    start: Path | None,
    keep: Path | None,
) -> tuple[Embedding, tuple[float, ...]]:
    evidence = Evidence.of(training)
    design = Design.of(training, parameters["features"], evidence.mass)
    both, factors, recipe = (
        views(parameters),
        view_factors(settings.factors),
        recipe_of(settings, parameters),
    )
    rows = [first_rows(view, design, factors, settings.seed) for view in both]
    due, until = 1.0, 0
    if start and (state := State.load(start, recipe, training)):
        state.restore(design, rows)
        due, until = state.due(training, evidence), abs(state.until)
    epochs, threads = parameters["epochs"], training.compute.threads
    losses = [
        train(view, rows[i], design, evidence, due, epochs, (settings.seed, until, i), threads)
        for i, view in enumerate(both)
    ]
    if keep:
        State.of(design, rows, training, evidence).save(keep, recipe)
    taste, detail = (unit_vectors(view, design, rows[i], factors) for i, view in enumerate(both))
    vectors = assemble(
        taste, detail, training, evidence, parameters, settings.factors, settings.seed
    )
    return Embedding(vectors, np.ones(len(training), bool)), tuple(np.mean(losses, axis=0).tolist())


ITEMX = Recipe(
    "itemx",
    "The cosine FM: every track, from its side information and whatever listens it has.",
    fit,
    Embedding,
    defaults={
        "features": ["creator", "album"],
        "epochs": 8,
        "radius": 3,
        "negative_exponent": -0.1,
        "sharpness": 14.0,
        "regularisation": 3.0,
        "smoothing": 1.0,
        "detail": 0.7,
    },
    space={
        "epochs": Between(4, 16, log=True),
        "radius": Between(1, 12, log=True),
        "negative_exponent": Between(-0.4, 0.8),
        "regularisation": Between(0.3, 6.0, log=True),
        "detail": Between(0.4, 1.3),
    },
)
