"""Stochastic gradient descent on the factorization machine of section 2.3.

With q = v_track + sum(x_f v_f), equation 2 for a track, its features and a context c is

    y = own + w_c + q . v_c

where `own` gathers the biases and the interactions of the track and its features. Both q and `own`
hold for a whole run of pairs, so they are computed once, and the track takes one step a run.

Each pair has negatives of its own within its run. The runs of a block share one pool of them, which
stays in the first-level cache and takes its steps when the block ends. Threads share the model
without locks.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from itemrec_assets.models.kernels.adagrad import BIAS, Rates, descend, tail, vector
from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.matrices import Features
from itemrec_assets.models.kernels.rows import prefetch, totals, zero_row
from itemrec_assets.models.kernels.runs import Chunk, bounded, later
from itemrec_assets.models.kernels.sampling import draw
from itemrec_assets.models.kernels.scratch import COUNT, SLOPE, WEIGHT, Scratch
from itemrec_assets.models.kernels.vector import LANES, partial_dot, splat, total, with_tail
from itemrec_assets.models.kernels.weighted import weighted_sums

ZERO, ONE = np.float32(0), np.float32(1)
TOUCHES = 2
"""Where the tail of a common feature's gathered gradient counts them."""


class Model(NamedTuple):
    tracks: Any
    contexts: Any
    features: Any


class Objective(NamedTuple):
    logistic: bool
    negatives: int
    noise: np.ndarray
    """The alias table that negatives are drawn from."""
    mean_count: np.float32


@inlined
def logistic_loss(margin: Any) -> tuple[Any, Any]:
    """log(1 + exp(-margin)) and its derivative, for margin = y times the label of equation 4."""
    odds = math.exp(-margin)
    return math.log(1 + odds), -odds / (1 + odds)


@inlined
def squared_loss(y: Any, count: Any) -> tuple[Any, Any]:
    error = y - math.log(count) * (1 / math.log(2))
    return error * error, 2 * error


@inlined
def track_side(model: Model, features: Features, track: int) -> tuple[Any, np.float32]:
    """q and `own`."""
    q, biases, interactions = vector(model.tracks, track), tail(model.tracks, track, BIAS), splat(0)
    for entry in range(features.offsets[track], features.offsets[track + 1]):
        feature, x = features.ids[entry], features.values[entry]
        v = vector(model.features, feature)
        biases += x * tail(model.features, feature, BIAS)
        interactions += x * partial_dot(q, v)
        q += x * v
    return q, biases + total(interactions)


@inlined
def learn_positives(
    contexts: Any, chunk: Chunk, now: int, q: Any, own: np.float32,
    objective: Objective, rates: Rates, scratch: Scratch,
) -> tuple[Any, np.float32, np.float32, Any]:  # fmt: skip
    """Step the run's contexts. Returns the gradients of q and `own`, the sum of p, and the loss."""
    run, pairs = chunk.runs[now], scratch.pairs
    ids, counts = chunk.contexts[run.start :], chunk.counts[run.start :]
    pairs[WEIGHT], pairs[COUNT] = splat(0), splat(1)
    for i in range(run.length):
        pairs[WEIGHT, i], pairs[COUNT, i] = bounded(counts[i]), counts[i]
        scratch.partials[i] = partial_dot(q, contexts[ids[i]])
    y, p = own + totals(scratch.partials, 0), pairs[WEIGHT] / objective.mean_count
    loss, slope = logistic_loss(y) if objective.logistic else squared_loss(y, pairs[COUNT])
    pairs[SLOPE] = p * slope
    gradient = zero_row(contexts)
    for i in range(run.length):
        gradient += pairs[SLOPE, i] * contexts[ids[i]]
    # Fetches made all at once would stall; between the steps they cost nothing.
    coming = later(chunk, now, 2)
    for i in range(max(run.length, coming.length)):
        if i < coming.length:
            prefetch(contexts, chunk.contexts[coming.start + i])
        if i < run.length:
            descend(contexts, ids[i], pairs[SLOPE, i] * q, pairs[SLOPE, i], ONE, rates)
    return gradient, total(p * slope), total(p), p * loss


@inlined
def learn_negatives(
    member: int, used: int, q: Any, own: np.float32, p: np.float32, gradient: Any, scratch: Scratch
) -> tuple[Any, np.float32, Any]:
    """Score the first `used` of the pool. Returns the gradients of q and `own`, and the loss."""
    for j in range(used - 1, -1, -1):  # each pass starts on the rows that the last left in cache
        scratch.partials[j] = partial_dot(q, scratch.pool[j])
    slopes, losses = splat(0), splat(0)
    for group in range(scratch.groups):
        in_use = min(max(used - scratch.places[group], 0), 1)
        loss, slope = logistic_loss(-(own + totals(scratch.partials, group * LANES)))
        scratch.slopes[member * scratch.groups + group] = -p * in_use * slope
        slopes -= p * in_use * slope
        losses += p * in_use * loss
    start = member * scratch.groups * LANES
    (pulls,) = weighted_sums(scratch.pool, 0, used, scratch.slopes, (start,), 1)
    return gradient + pulls, total(slopes), losses


@inlined
def step_track_side(
    model: Model, features: Features, track: int, q: Any, gradient: Any, slope: np.float32,
    touches: np.float32, rates: Rates, scratch: Scratch,
) -> None:  # fmt: skip
    """By equation 2, the gradient of each v in q is x (gradient + slope (q - x v))."""
    shared = gradient + slope * q
    descend(model.tracks, track, shared - slope * model.tracks[track], slope, touches, rates)
    for entry in range(features.offsets[track], features.offsets[track + 1]):
        feature, x = features.ids[entry], features.values[entry]
        gradient = x * shared - slope * x * x * model.features[feature]
        if feature < features.common:
            scratch.common[feature] += with_tail(gradient, (0, touches, slope * x))
        else:
            descend(model.features, feature, gradient, slope * x, touches, rates)


@inlined
def draw_upcoming(objective: Objective, scratch: Scratch, state: np.ndarray) -> None:
    for j in range(len(scratch.upcoming)):
        scratch.upcoming[j] = draw(state, objective.noise)


@inlined
def fill_pool(contexts: Any, scratch: Scratch) -> None:
    for j in range(len(scratch.drawn)):
        scratch.drawn[j] = scratch.upcoming[j]
        scratch.pool[j] = contexts[scratch.drawn[j]]


@inlined
def step_pool(contexts: Any, members: int, rates: Rates, scratch: Scratch) -> None:
    for j in range(len(scratch.drawn)):
        prefetch(contexts, scratch.drawn[j])
        lanes, slope = scratch.groups * LANES, ZERO
        (gradient,) = weighted_sums(scratch.sums, 0, members, scratch.slopes, (j,), lanes)
        for member in range(members):
            slope += scratch.slopes[member * scratch.groups, j]
        prefetch(contexts, scratch.upcoming[j])
        descend(contexts, scratch.drawn[j], gradient, slope, ZERO, rates)


@inlined
def step_common(rows: Any, features: Features, rates: Rates, scratch: Scratch) -> None:
    for feature in range(features.common):
        touches = tail(scratch.common, feature, TOUCHES)
        if touches > 0:
            slope = tail(scratch.common, feature, BIAS)
            descend(rows, feature, scratch.common[feature], slope, touches, rates)
            scratch.common[feature] = zero_row(rows)


@inlined
def fetch_ahead(model: Model, features: Features, chunk: Chunk, now: int) -> None:
    """A run's reads depend on one another, so each link of the chain starts two runs earlier."""
    run = later(chunk, now, 6)
    for pair in run.start, run.start + run.length - 1:
        prefetch(chunk.contexts, pair)
        prefetch(chunk.counts, pair)
    prefetch(features.offsets, run.track)
    run = later(chunk, now, 4)
    prefetch(features.ids, features.offsets[run.track])
    prefetch(features.values, features.offsets[run.track])
    run = later(chunk, now, 2)
    prefetch(model.tracks, run.track)
    for entry in range(features.offsets[run.track], features.offsets[run.track + 1]):
        prefetch(model.features, features.ids[entry])


@kernel
def train(
    model: Model, features: Features, chunk: Chunk,
    objective: Objective, rates: Rates, scratch: Scratch, state: np.ndarray,
) -> float:  # fmt: skip
    """One pass over the chunk. Returns the sum of its weighted losses."""
    loss = 0.0
    draw_upcoming(objective, scratch, state)
    for first in range(0, len(chunk.runs), scratch.block):
        members = min(scratch.block, len(chunk.runs) - first)
        fill_pool(model.contexts, scratch)
        draw_upcoming(objective, scratch, state)
        for member in range(members):
            run = chunk.runs[first + member]
            pairs = np.float32(run.length)
            q, own = track_side(model, features, run.track)
            q = scratch.sums[member] = with_tail(q, (0, 0, 1))  # the 1 meets the context's bias
            gradient, slope, weight, losses = learn_positives(
                model.contexts, chunk, first + member, q, own, objective, rates, scratch
            )
            fetch_ahead(model, features, chunk, first + member)
            gradient, negative_slope, negative_losses = learn_negatives(
                member, run.length * objective.negatives, q, own, weight / pairs, gradient, scratch
            )
            slope += negative_slope
            step_track_side(model, features, run.track, q, gradient, slope, pairs, rates, scratch)
            loss += total(losses + negative_losses)
        step_pool(model.contexts, members, rates, scratch)
        step_common(model.features, features, rates, scratch)
    return loss


@kernel
def sum_vectors(model: Model, features: Features, first: int, stop: int) -> None:
    """Replace these tracks' own vectors with their final ones."""
    for track in range(first, stop):
        model.tracks[track] = track_side(model, features, track)[0] + model.contexts[track]
