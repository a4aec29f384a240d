"""Trains the audio network with ranking losses, as the talk's WSABIE and DeViSE do.

A track's direction should put the tracks that it is heard with above all others, whose vectors
stay as they are. It should also put its own labels above all others, whose vectors are learned.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse, special
from threadpoolctl import threadpool_limits

from itemrec_assets.features.audio.encoder import Encoder
from itemrec_assets.models.adam import Adam
from itemrec_assets.project.directions import Floats, unit

HIDDEN = (96, 96)
BATCH, RIVALS = 128, 256
EPOCHS, FEWEST_STEPS, MOST_STEPS = 15, 100, 6000
RATE, DECAY = 0.01, 0.1
JITTER = 0.8  # the noise on each feature, at as many features as tracks; it falls with more tracks
SHARPNESS = 12.0
LABEL_SHARE = 0.3  # of the loss, where there is listening to learn from too
MOST_LABELS = 4096
LEVELS = np.linspace(-2.5, 2.5, 21)  # standard deviations


class Listening(NamedTuple):
    company: Floats
    """For each example, the mean vector of the tracks that it should rank first."""
    rivals: Floats
    """The vectors that it should rank them above."""


def train(
    features: Floats, labels: pl.Series, listening: Listening | None, width: int, seed: int
) -> Encoder:
    """`labels` has a list for each row of `features`. With nothing to learn from, the network is
    a rotation of the standardised features, and so keeps their cosines.
    """
    random = np.random.default_rng(seed)
    names, labelled = _shared_labels(labels)
    encoder = _untrained(features, names, width, random)
    if not listening and not len(names):
        return encoder
    given = encoder.standardised(features)
    steps = int(np.clip(EPOCHS * len(given) // BATCH, FEWEST_STEPS, MOST_STEPS))
    jitter = JITTER * min(1, given.shape[1] / len(given)) ** 0.5
    adam = Adam([encoder.direct, *encoder.layers, encoder.tag_vectors], RATE, steps)
    with threadpool_limits(1, "blas"):
        for _ in range(steps):
            some = random.integers(len(given), size=BATCH)
            noisy = given[some] + jitter * random.standard_normal(given[some].shape, np.float32)
            batch = listening and Listening(
                listening.company[some],
                listening.rivals[random.integers(len(listening.rivals), size=RIVALS)],
            )
            rate = adam.step(gradients(encoder, noisy, labelled[some], batch))
            for layer in encoder.layers:
                layer *= 1 - rate * DECAY
    return replace(encoder, tag_vectors=unit(encoder.tag_vectors))


def gradients(
    encoder: Encoder, given: Floats, labelled: sparse.csr_array, listening: Listening | None
) -> list[Floats]:
    """Of the batch's summed loss: for `direct`, for each layer, and for the labels' vectors."""
    outputs, inputs = encoder.forward(given)
    directions, labels = unit(outputs), unit(encoder.tag_vectors)
    errors, of_labels = np.zeros_like(directions), np.zeros_like(labels)
    if listening:
        chances = _softmax(SHARPNESS * directions @ listening.rivals.T)
        errors += SHARPNESS * (chances @ listening.rivals - listening.company)
    if labelled.nnz:
        wanted = labelled.toarray()
        misses = _softmax(SHARPNESS * directions @ labels.T) * wanted.sum(axis=1, keepdims=True)
        misses = (misses - wanted) * (SHARPNESS * (LABEL_SHARE if listening else 1))
        errors += misses @ labels
        of_labels = _through_unit(misses.T @ directions, encoder.tag_vectors)
    errors = _through_unit(errors, outputs)
    direct, layers = given.T @ errors, []
    for layer, taken in zip(encoder.layers[::-1], inputs[::-1], strict=True):
        layers.append(np.vstack([taken.T @ errors, errors.sum(axis=0)]))
        if taken is not given:
            errors = (errors @ layer[:-1].T) * (taken > 0)
    return [direct, *layers[::-1], of_labels]


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits)  # of cosines, which cannot overflow
    return odds / odds.sum(axis=1, keepdims=True)


def _through_unit(errors: Floats, vectors: Floats) -> Floats:
    """From the gradient for unit(vectors) to that for `vectors`."""
    squares = np.einsum("ij,ij->i", vectors, vectors).clip(1e-12)[:, None]
    along = np.einsum("ij,ij->i", errors, vectors)[:, None] / squares
    return (errors - along * vectors) / np.sqrt(squares)


def _shared_labels(labels: pl.Series) -> tuple[list[str], sparse.csr_array]:
    """The commonest that two tracks or more have, and each track's share of each."""
    cells = labels.rename("name").to_frame().with_row_index("row").explode("name").drop_nulls()
    uses = cells.group_by("name").len().filter(pl.col("len") > 1)
    names = uses.sort("len", "name", descending=[True, False]).head(MOST_LABELS)
    cells = cells.join(names.with_row_index("column"), "name", maintain_order="left")
    shares = cells.select(1 / pl.len().over("row")).to_series().to_numpy().astype(np.float32)
    places = cells["row"].to_numpy(), cells["column"].to_numpy()
    return names["name"].to_list(), sparse.csr_array((shares, places), (len(labels), len(names)))


def _knots(values: Floats) -> tuple[Floats, Floats]:
    """A feature's quantiles at LEVELS. Equal ones share a level, so a constant becomes 0."""
    known = values[~np.isnan(values)]
    quantiles = np.quantile(known if len(known) else 0.0, special.ndtr(LEVELS))
    ties = quantiles[:, None] == quantiles
    return quantiles, ties @ LEVELS / ties.sum(axis=1)


def _untrained(
    features: Floats, labels: list[str], width: int, random: np.random.Generator
) -> Encoder:
    quantiles, levels = map(np.array, zip(*map(_knots, features.T), strict=True))
    left, _, right = np.linalg.svd(random.normal(size=(len(levels), width)), full_matrices=False)
    layers = [
        random.normal(0, inputs**-0.5, (inputs + 1, outputs)).astype(np.float32)
        for inputs, outputs in pairwise((len(levels), *HIDDEN))
    ]
    last = np.zeros((HIDDEN[-1] + 1, width), np.float32)
    last[-1, 0] = 1e-3  # so that a wholly typical track has a direction too
    return Encoder(
        quantiles,
        levels,
        (left @ right).astype(np.float32),
        (*layers, last),
        np.array(labels, np.str_),
        random.normal(0, 0.1, (len(labels), width)).astype(np.float32),
    )
