"""`itemx`: the cosine FM, which gives a vector to every track in the catalogue.

`evidence` weighs the listens and leaves them in `shards`, `design` lists each track's features,
`views` trains their rows, `vectors` puts the result together, and `state` carries it over to the
next refresh.
"""

from pathlib import Path

import numpy as np

from itemrec_assets.features.groups import GROUPS, groups_of
from itemrec_assets.interactions.training import ROWS_A_SHARD, Training
from itemrec_assets.models.itemx.design import Design
from itemrec_assets.models.itemx.evidence import Evidence, Floats
from itemrec_assets.models.itemx.state import DUE, State, recipe_of, save_state
from itemrec_assets.models.itemx.vectors import assemble, smoothed, view_factors
from itemrec_assets.models.itemx.views import first_rows, train, unit_vectors, views
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.settings import ModelSettings

__all__ = ["GROUPS", "ITEMX", "groups_of", "memory_to_fit", "resume"]

BYTES_A_FACTOR, BYTES_A_TRACK = 8, 700
BYTES_A_LISTEN = 80  # of the one shard that is read at a time


def memory_to_fit(tracks: int, factors: int, listens: int) -> int:
    """The bytes of the model, the catalogue and one shard of listens."""
    shard = BYTES_A_LISTEN * min(listens, ROWS_A_SHARD)
    return tracks * (BYTES_A_FACTOR * factors + BYTES_A_TRACK) + shard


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
    size = memory_to_fit(len(training), settings.factors, training.count("listens"))
    training.compute.require(f"itemx for {len(training):,} tracks", size)
    state = State.load(start, recipe_of(settings, parameters), training) if start else None
    with training.compute.scratch_folder() as folder:
        evidence = Evidence.of(training, folder, state.until if state else None)
        taste, detail, losses = _trained(training, evidence, settings, parameters, state, keep)
        taste = smoothed(taste, evidence)
    vectors = assemble(taste, detail, training, evidence, parameters, settings)
    return Embedding(vectors, np.ones(len(training), bool)), losses


def _trained(
    training: Training,
    evidence: Evidence,
    settings: ModelSettings,
    parameters: Parameters,
    state: State | None,
    keep: Path | None,
) -> tuple[Floats, Floats, tuple[float, ...]]:
    """Each track's taste and detail, and each epoch's loss."""
    design = Design.of(training, parameters["features"], evidence.mass)
    factors, both = view_factors(settings.factors), views(parameters)
    rows = [first_rows(view, design, factors, settings.seed) for view in both]

    chances, seed = DUE if state else "weights", [settings.seed]
    if state:
        state.restore(design, rows)
        state.mark_due(training, evidence)
        seed.append(abs(state.until))  # or every refresh would replay the same listens
    epochs, threads = parameters["epochs"], training.compute.threads
    losses = [
        train(view, rows[i], design, evidence, chances, epochs, (*seed, i), threads)
        for i, view in enumerate(both)
    ]
    if keep:
        save_state(keep, recipe_of(settings, parameters), design, rows, training, evidence)
    taste, detail = (unit_vectors(view, design, rows.pop(0), factors) for view in both)
    return taste, detail, tuple(np.mean(losses, axis=0).tolist())


ITEMX = Recipe(
    "itemx",
    "The cosine FM: every track, from its side information and whatever listens it has.",
    fit,
    Embedding,
    defaults={
        # A useless group does no harm. Popularity trades one MPR for the other, so it must earn it.
        "features": [name for name in GROUPS if name != "popularity"],
        "epochs": 10,
        "radius": 3,
        "negative_exponent": -0.3,
        "regularisation": 3.0,
        "detail_weight": 0.65,
    },
    space={
        # In the order in which they are tried.
        "negative_exponent": Between(-0.6, 0.6),
        "detail_weight": Between(0.4, 1.2),
        "radius": Between(1, 10, log=True),
        "regularisation": Between(0.5, 5.0, log=True),
        "epochs": Between(5, 16, log=True),
    },
)
