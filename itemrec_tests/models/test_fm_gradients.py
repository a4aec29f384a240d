"""The kernel against the paper's equations, written out in plain NumPy.

Parameters are one matrix with a row for each entry of x (tracks, contexts, features): v, then w.
"""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from itemrec_assets.models.kernels.adagrad import (
    BIAS,
    BIAS_PACE,
    BIAS_SQUARES,
    FIRST_SQUARES,
    SQUARES,
    Rates,
    latent_rows,
)
from itemrec_assets.models.kernels.factorization import Model, Objective, sum_vectors, train
from itemrec_assets.models.kernels.matrices import Features
from itemrec_assets.models.kernels.runs import MAX_COUNT, Chunk, Pairs
from itemrec_assets.models.kernels.sampling import alias_table, generator
from itemrec_assets.models.kernels.scratch import Scratch

TRACKS, FACTORS, LONGEST_RUN = 12, 20, 8
MEAN_COUNT, L2, L2_BIAS = 40.0, 0.3, 0.7

random = np.random.default_rng(0)
SIDE = random.uniform(-1, 1, (TRACKS, 4)) * (random.random((TRACKS, 4)) < 0.8)
COUNTS = random.choice([0, 0.5, 1, 7, 30, 500], (TRACKS, TRACKS))
START = random.normal(0, 0.2, (2 * TRACKS + 4, FACTORS + 1))
PAIRS = Pairs(sparse.csr_array(COUNTS, dtype=np.float32), LONGEST_RUN)
PENALTIES = np.array([L2] * FACTORS + [L2_BIAS])


def encode(track, context):
    """Figure 2."""
    return np.concatenate([np.eye(TRACKS)[track], np.eye(TRACKS)[context], SIDE[track]])


def predict(parameters, x):
    """Equation 2."""
    v, w = parameters[:, :-1], parameters[:, -1]
    return w @ x + sum(v[i] @ v[j] * x[i] * x[j] for i, j in combinations(np.flatnonzero(x), 2))


def loss_and_slope(y, target, logistic):
    if logistic:
        return np.log1p(np.exp(-y * target)), -target / (1 + np.exp(y * target))
    return (y - target) ** 2, 2 * (y - target)


def gradient(parameters, x, p, target, logistic):
    v = parameters[:, :-1]
    slope = loss_and_slope(predict(parameters, x), target, logistic)[1]
    return p * slope * np.column_stack([x[:, None] * (x @ v - x[:, None] * v), x])


def examples(run, pool, logistic):
    """A run's observed and sampled examples (equation 4), each as x, p and the target."""
    start, track, length = run.tolist()
    contexts = PAIRS.contexts[start : start + length]
    counts = COUNTS[track, contexts]
    p = np.minimum(counts, MAX_COUNT) / MEAN_COUNT
    targets = np.ones(length) if logistic else np.log2(counts)
    observed = [(encode(track, c), *rest) for c, *rest in zip(contexts, p, targets, strict=True)]
    return observed, [(encode(track, c), p.mean(), -1) for c in pool[: 5 * length]]


def objective(parameters, observed, sampled, logistic):
    """Equation 3's loss, and its penalties on whatever each observed pair touches."""
    loss = sum(
        p * loss_and_slope(predict(parameters, x), target, logistic)[0]
        for x, p, target in observed + sampled
    )
    return loss, sum((parameters[x != 0] ** 2 @ PENALTIES).sum() / 2 for x, _, _ in observed)


def differences(function, parameters, step=1e-5):
    nudges = np.eye(parameters.size).reshape(-1, *parameters.shape) * step
    rises = [function(parameters + nudge) - function(parameters - nudge) for nudge in nudges]
    return np.reshape(rises, parameters.shape) / (2 * step)


def kernel_state(common, squares=0):
    model = Model(*(latent_rows(count, FACTORS) for count in (TRACKS, TRACKS, 4)))
    for rows, values in zip(model, np.split(START, [TRACKS, 2 * TRACKS]), strict=True):
        rows.array[:, :FACTORS], rows.array[:, -BIAS] = values[:, :-1], values[:, -1]
        rows.array[:, [-SQUARES, -BIAS_SQUARES]] = squares
    side = sparse.csr_array(SIDE, dtype=np.float32)
    return model, Features(side.indptr.astype(np.int64), side.indices, side.data, 4, common)


def run_kernel(model, side, runs, logistic, learning_rate):
    """One block. Returns the new parameters, the loss, and the negatives that were drawn."""
    negatives = 5 * logistic
    goal = Objective(logistic, negatives, alias_table(np.ones(TRACKS)), np.float32(MEAN_COUNT))
    scratch = Scratch.empty(model.tracks.width, len(runs), LONGEST_RUN * negatives, side.common)
    rates = Rates(*np.float32([learning_rate, L2, L2_BIAS]))
    chunk = Chunk(runs, PAIRS.contexts, PAIRS.counts)
    loss = train(model, side, chunk, goal, rates, scratch, generator(len(runs)))
    table = np.concatenate([rows.array for rows in model])
    return table[:, [*range(FACTORS), -BIAS]], loss, scratch.drawn


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize(("run", "common"), [(0, 0), (1, 2)])
def test_the_kernel_follows_finite_differences(logistic, run, common):
    # Under a huge sum of squares AdaGrad's rate is constant, so a step shows the bare gradient.
    model, side = kernel_state(common, squares=1e12)
    after, loss, pool = run_kernel(model, side, PAIRS.runs[[run]], logistic, 1e6)
    steps = (START - after) / np.array([1] * FACTORS + [BIAS_PACE])
    batch = *examples(PAIRS.runs[run], pool, logistic), logistic
    assert loss == pytest.approx(objective(START, *batch)[0], rel=1e-5)
    for direction in np.random.default_rng(1).normal(size=(12, *START.shape)):
        rise = [sum(objective(START + h * direction, *batch)) for h in (1e-5, -1e-5)]
        assert (steps * direction).sum() == pytest.approx((rise[0] - rise[1]) / 2e-5, abs=1e-3)


@pytest.mark.parametrize("logistic", [True, False])
def test_the_reference_follows_finite_differences(logistic):
    x = encode(3, 5)
    expected = differences(lambda at: 2 * loss_and_slope(predict(at, x), -1, logistic)[0], START)
    np.testing.assert_allclose(gradient(START, x, 2, -1, logistic), expected, atol=1e-7)


def adagrad(parameters, squares, row, step):
    squares[row] += step[:-1] @ step[:-1], step[-1] ** 2
    rates = 0.4 / np.sqrt(squares[row]) * [1, BIAS_PACE]
    parameters[row] -= np.repeat(rates, [FACTORS, 1]) * step


def reference_block(parameters, squares, runs, pool, common, logistic):
    """Rows step after each run, but negatives and common features only after the block."""
    contexts, late = np.arange(TRACKS, 2 * TRACKS), 2 * TRACKS + np.arange(common)
    pooled, gathered, pool_steps = parameters[contexts], 0, np.zeros((len(pool), FACTORS + 1))
    for run in runs:
        observed, sampled = examples(run, pool, logistic)
        steps = sum(
            gradient(parameters, x, *rest, logistic) + (x != 0)[:, None] * PENALTIES * parameters
            for x, *rest in observed
        )
        stale = parameters.copy()
        stale[contexts] = pooled
        for j, example in enumerate(sampled):
            step = gradient(stale, *example, logistic)
            pool_steps[j] += step[TRACKS + pool[j]]
            step[contexts] = 0
            steps += step
        gathered += steps[late]
        for row in np.setdiff1d(np.arange(len(parameters)), late):
            adagrad(parameters, squares, row, steps[row])
    for row, step in zip([*(TRACKS + pool), *late], [*pool_steps, *gathered], strict=True):
        adagrad(parameters, squares, row, step)


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("common", [0, 2])
def test_the_kernel_trains_as_the_reference_does(logistic, common):
    model, side = kernel_state(common)
    expected, squares = START.copy(), np.full((len(START), 2), float(FIRST_SQUARES))
    for runs in PAIRS.runs[:7], PAIRS.runs[4:]:
        after, _, pool = run_kernel(model, side, runs, logistic, 0.4)
        reference_block(expected, squares, runs, pool, common, logistic)
        np.testing.assert_allclose(after, expected, atol=1e-5)


def test_a_final_vector_sums_track_context_and_features():
    model, side = kernel_state(0)
    sum_vectors(model, side, 0, TRACKS)
    expected = [encode(track, track) @ START[:, :-1] for track in range(TRACKS)]
    np.testing.assert_allclose(model.tracks.array[:, :FACTORS], expected, atol=1e-6)
