"""The cosine FM's step: a softmax over cosines, with a batch's other pairs as the negatives.

A track's vector is u = x / |x|, where x is the origin plus its features' rows times their values.
For a batch of pairs (a_i, b_i), with e_ij = exp(sharpness * u(a_i).u(b_j)) and w a track's weight
as a negative, the loss is

    sum over i of  -log(w(b_i) e_ii / sum_j w(b_j) e_ij) - log(w(a_i) e_ii / sum_j w(a_j) e_ji)

so one matrix of cosines serves both directions, and no track is fetched only to be a negative.
The last lane of a feature's row holds its AdaGrad sum.

Features that are spread over the whole catalogue learn only how their tracks differ from the batch.
Left to follow the batch's mean gradient, even noise would serve to move the origin, and do harm.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import (
    Rows,
    load,
    prefetch,
    transpose,
    width_of,
    zero_row,
)
from itemrec_assets.models.kernels.sampling import GOLDEN, mix
from itemrec_assets.models.kernels.vector import LANES, dot, total, with_tail
from itemrec_assets.models.kernels.weighted import weighted_sums

BATCH = 64
SLOTS = 2 * BATCH
"""The tracks of a batch: the first of each pair, then the second of each."""
AHEAD = 8
TINY = np.float32(1e-12)


class Tracks(NamedTuple):
    """Tracks x features, in compressed rows."""

    offsets: np.ndarray
    features: np.ndarray
    values: np.ndarray
    negative_weights: np.ndarray
    shared: int
    """Features below this are in most batches, and are updated once a batch."""
    centred: int
    """Features below this, which is `shared` or more, do not follow the batch's mean gradient."""


class Step(NamedTuple):
    sharpness: np.float32
    rate: np.float32
    decay: np.float32


class Scratch(NamedTuple):
    """One thread's working space."""

    units: Any
    gradients: Any
    slopes: Any
    """BATCH x BATCH: the cosines, then in their place the loss's derivatives by them."""
    columns: Any
    """The second tracks' units, transposed."""
    notes: Any
    pending: Any
    """The gradients of the shared features, summed over the batch."""

    @classmethod
    def of(cls, width: int, shared: int) -> Scratch:
        shapes = [(SLOTS, width), (SLOTS, width), (BATCH, BATCH), (width, BATCH), (4, SLOTS)]
        return cls._make(Rows(*shape) for shape in [*shapes, (shared, width)])


INVERSE_LENGTH, WEIGHT, ROW_SUM, MATCH = range(4)  # the rows of `notes`


@kernel
def train_batches(
    rows: Any, origin: Any, tracks: Tracks, pairs: np.ndarray, step: Step, scratch: Scratch
) -> float:
    """Steps through whole batches of `pairs`, laid end to end. Gives the sum of the losses."""
    loss = 0.0
    for first in range(0, len(pairs), SLOTS):
        for place in range(first, first + SLOTS):
            fetch_ahead(rows, tracks, pairs, place)
            embed(rows, origin, tracks, pairs[place], scratch, slot_of(place))
        cosines(scratch.units, scratch.columns, scratch.slopes)
        loss += softmax_slopes(scratch.slopes, scratch.notes, step.sharpness)
        unit_gradients(scratch.slopes, scratch.units, scratch.gradients)
        drift = through_normalisation(scratch)
        for place in range(first, first + SLOTS):
            descend(rows, tracks, pairs[place], step, scratch, slot_of(place), drift)
        for feature in range(tracks.shared):
            gradient = scratch.pending[feature]
            square = dot(gradient, gradient)
            if square > 0:
                adagrad(rows, feature, gradient, np.float32(1), square, step)
                scratch.pending[feature] = zero_row(rows)
    return loss


@kernel
def fill_randomly(matrix: np.ndarray, seeds: np.ndarray, lengths: np.ndarray) -> None:
    """Gives each row about its length, in a direction that depends on its seed alone."""
    for row in range(len(matrix)):
        scale = np.float32(lengths[row] * math.sqrt(12 / max(1, matrix.shape[1])) / 2**24)
        for column in range(matrix.shape[1]):
            bits = mix(seeds[row] + GOLDEN * np.uint64(column)) >> np.uint64(40)
            matrix[row, column] = scale * np.float32(np.int32(bits) - 2**23)


@inlined
def slot_of(place: int) -> int:
    return ((place >> 1) & (BATCH - 1)) + (place & 1) * BATCH


@inlined
def entries_of(tracks: Tracks, track: int) -> range:
    """Unsigned, which spares each read the check for an index from the end."""
    place = np.uint64(track)
    return range(np.uint64(tracks.offsets[place]), np.uint64(tracks.offsets[place + np.uint64(1)]))


@inlined
def fetch_ahead(rows: Any, tracks: Tracks, pairs: np.ndarray, place: int) -> None:
    """Three reads depend on each other, so each is started some tracks before the next."""
    if place + 3 * AHEAD < len(pairs):
        prefetch(tracks.offsets, pairs[place + 3 * AHEAD])
        prefetch(tracks.negative_weights, pairs[place + 3 * AHEAD])
        start = tracks.offsets[pairs[place + 2 * AHEAD]]
        for entry in start, start + LANES - 1:  # a track's features seldom keep to one cache line
            prefetch(tracks.features, entry)
            prefetch(tracks.values, entry)
        track = pairs[place + AHEAD]
        for entry in entries_of(tracks, track):
            if tracks.features[entry] >= tracks.shared:
                prefetch(rows, tracks.features[entry])


@inlined
def embed(rows: Any, origin: Any, tracks: Tracks, track: int, scratch: Scratch, slot: int) -> None:
    x = origin[0]
    for entry in entries_of(tracks, track):
        x = x + rows[tracks.features[entry]] * tracks.values[entry]
    x = with_tail(x, (0,))
    inverse_length = np.float32(1) / np.sqrt(dot(x, x) + TINY)
    scratch.units[slot] = x * inverse_length
    scratch.notes[INVERSE_LENGTH, slot] = inverse_length
    scratch.notes[WEIGHT, slot] = tracks.negative_weights[track]


@inlined
def cosines(units: Any, columns: Any, out: Any) -> None:
    """First tracks x second tracks', two rows at a time."""
    width = width_of(units)
    for j in range(0, BATCH, LANES):
        for factor in range(0, width, LANES):
            transpose(units, (BATCH + j, factor), columns, (factor, j))
    for i in range(0, BATCH, 2):
        rows = i * width, (i + 1) * width
        out[i], out[i + 1] = weighted_sums(columns, 0, width, units, rows, 1)


@inlined
def softmax_slopes(matrix: Any, notes: Any, sharpness: np.float32) -> float:
    """Turns cosines into the loss's derivatives by them, and gives the loss."""
    first_weights, second_weights = load(notes, WEIGHT, 0, BATCH), load(notes, WEIGHT, BATCH, BATCH)
    column_sums = zero_row(matrix)
    for i in range(BATCH):
        matrix[i] = powers = math.exp(matrix[i] * sharpness)
        notes[ROW_SUM, i] = dot(powers, second_weights)
        notes[MATCH, i] = matrix[i, i]
        column_sums = column_sums + powers * notes[WEIGHT, i]
    by_column = sharpness / column_sums
    for i in range(BATCH):
        by_row = sharpness / notes[ROW_SUM, i]
        matrix[i] = matrix[i] * (second_weights * by_row + by_column * notes[WEIGHT, i])
        matrix[i, i] -= sharpness + sharpness
    matches, row_sums = load(notes, MATCH, 0, BATCH), load(notes, ROW_SUM, 0, BATCH)
    forward = math.log(row_sums / (matches * second_weights))
    return total(forward + math.log(column_sums / (matches * first_weights)))


@inlined
def unit_gradients(slopes: Any, units: Any, out: Any) -> None:
    """slopes x second tracks, then slopes' x first tracks."""
    for i in range(0, BATCH, 2):
        rows = i * BATCH, (i + 1) * BATCH
        out[i], out[i + 1] = weighted_sums(units, BATCH, BATCH, slopes, rows, 1)
    for j in range(0, BATCH, 2):
        out[BATCH + j], out[BATCH + j + 1] = weighted_sums(
            units, 0, BATCH, slopes, (j, j + 1), BATCH
        )


@inlined
def through_normalisation(scratch: Scratch) -> Any:
    """Turns the gradients by u into gradients by x, and gives their mean."""
    summed = zero_row(scratch.units)
    for slot in range(SLOTS):
        unit, gradient = scratch.units[slot], scratch.gradients[slot]
        gradient = (gradient - unit * dot(gradient, unit)) * scratch.notes[INVERSE_LENGTH, slot]
        scratch.gradients[slot] = gradient
        summed = summed + gradient
    return summed * np.float32(1 / SLOTS)


@inlined
def descend(
    rows: Any, tracks: Tracks, track: int, step: Step, scratch: Scratch, slot: int, drift: Any
) -> None:
    """Hands a track's gradient on to each of its features."""
    gradient = scratch.gradients[slot]
    deviation = gradient - drift
    square, deviation_square = dot(gradient, gradient), dot(deviation, deviation)
    for entry in entries_of(tracks, track):
        feature, value = tracks.features[entry], tracks.values[entry]
        if feature < tracks.shared:
            scratch.pending[feature] = scratch.pending[feature] + deviation * value
        elif feature < tracks.centred:
            adagrad(rows, feature, deviation, value, deviation_square, step)
        else:
            adagrad(rows, feature, gradient, value, square, step)


@inlined
def adagrad(
    rows: Any, feature: int, gradient: Any, value: np.float32, square: np.float32, step: Step
) -> None:
    """One step along value * gradient, where `square` is the gradient's squared length."""
    squares = rows[feature, width_of(rows) - 1] + value * value * square
    rate = step.rate / np.sqrt(squares)
    kept = np.float32(1) / (np.float32(1) + rate * step.decay)
    rows[feature] = with_tail(rows[feature] * kept - gradient * (rate * value * kept), (squares,))
