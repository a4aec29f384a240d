"""`itemx`: the cosine FM, which gives a vector to every track in the catalogue."""

import numpy as np
import polars as pl
from scipy import sparse

from itemrec_assets.interactions.training import Training, membership
from itemrec_assets.models.kernels.cosine import SLOTS, Scratch, Step, Tracks, train_batches
from itemrec_assets.models.kernels.cosine_pairs import Graph, Walk, draw_pairs
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.kernels.sampling import alias_table, generator
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.settings import ModelSettings


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    histories, factors = training.all_positives, settings.factors
    counts = np.bincount(histories.tracks, minlength=len(training))
    albums = membership(training.tracks.select(pl.concat_list("album")).to_series())
    own = sparse.eye_array(len(training), dtype=np.float32)
    design = sparse.hstack([training.creators, albums, own], format="csr")
    design = design[:, design.T @ counts > 0]
    listeners = histories.listeners()
    paired = histories.lengths[listeners] > 1
    entries = np.flatnonzero(paired)
    entries = entries[np.argsort(histories.tracks[entries], kind="stable")]
    offsets = np.r_[0, np.bincount(histories.tracks[entries], minlength=len(training)).cumsum()]
    starts = alias_table(paired)
    graph = Graph(histories.offsets, histories.tracks, listeners, paired, starts, offsets, entries)

    rows, origin = Rows(design.shape[1], factors + 1), Rows(1, factors + 1)
    random = np.random.default_rng(settings.seed)
    rows.array[:, :factors] = random.normal(0, 1e-3, (design.shape[1], factors))
    rows.array[:, -1] = origin.array[0, 0] = 1
    weights = (np.maximum(counts, 1) ** -0.25).astype(np.float32)
    tracks = Tracks(design.indptr, design.indices, design.data, weights, 0)
    step = Step(np.float32(12), np.float32(0.1), np.float32(0))
    slots = np.empty(max(200, len(listeners) // 64) * SLOTS, np.int32)
    state, scratch, losses = generator(settings.seed), Scratch.of(factors + 1, 0), []
    for _ in range(parameters["epochs"]):
        draw_pairs(state, graph, Walk(5, 0.5, 0.25), slots)
        losses.append(train_batches(rows, origin, tracks, slots, step, scratch) / len(slots))

    vectors = design @ rows.array[:, :factors] + origin.array[0, :factors]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    heard = histories.matrix()
    tastes = heard @ vectors / histories.lengths[:, None]
    vectors += heard.T @ tastes / np.maximum(counts, 1)[:, None]
    return Fit(Embedding(vectors, np.ones(len(training), bool)), tuple(losses))


ITEMX = Recipe(
    "itemx",
    "The cosine FM: every track, from its side information and whatever listens it has.",
    fit,
    Embedding,
    defaults={"epochs": 10},
    space={"epochs": Between(4, 20)},
)
