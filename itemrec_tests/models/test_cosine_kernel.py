"""The compiled step against a NumPy reference, and that against finite differences."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_softmax

from itemrec_assets.models.kernels.cosine import BATCH, Scratch, Step, Tracks, train_batches
from itemrec_assets.models.kernels.cosine_pairs import (
    Entries,
    Window,
    add_company,
    cap_totals,
    draw_pairs,
)
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.kernels.sampling import generator

FACTORS, TRACKS, FEATURES, SHARPNESS = 63, 90, 120, 12.0
RANDOM = np.random.default_rng(0)
DESIGN = RANDOM.normal(size=(TRACKS, FEATURES)) * (RANDOM.random((TRACKS, FEATURES)) < 0.05)
START = RANDOM.normal(0, 0.1, (FEATURES, FACTORS))
ORIGIN = 0.5 * np.eye(FACTORS)[0]
WEIGHTS = RANDOM.uniform(0.2, 5, TRACKS)
PAIRS = RANDOM.integers(TRACKS, size=(2 * BATCH, 2)).astype(np.int32)


def forward(rows, pairs):
    x = DESIGN[pairs] @ rows + ORIGIN
    lengths = np.linalg.norm(x, axis=2, keepdims=True)
    units = x / lengths
    logits, shifts = SHARPNESS * units[:, 0] @ units[:, 1].T, np.log(WEIGHTS[pairs])
    by_row, by_column = (
        log_softmax(logits + shifts[:, 1], 1),
        log_softmax(logits + shifts[:, :1], 0),
    )
    return units, lengths, by_row, by_column


def loss_of(rows, pairs):
    *_, by_row, by_column = forward(rows, pairs)
    return -np.trace(by_row + by_column)


def track_gradients(rows, pairs):
    units, lengths, by_row, by_column = forward(rows, pairs)
    slopes = SHARPNESS * (np.exp(by_row) + np.exp(by_column) - 2 * np.eye(BATCH))
    by_unit = np.stack([slopes @ units[:, 1], slopes.T @ units[:, 0]], axis=1)
    by_x = (by_unit - units * (by_unit * units).sum(2, keepdims=True)) / lengths
    return by_x.reshape(-1, FACTORS)


def reference(shared, centred, rate, decay):
    rows, squares, loss = START.copy(), np.ones(FEATURES), 0

    def adagrad(feature, gradient):
        squares[feature] += gradient @ gradient
        size = rate / np.sqrt(squares[feature])
        rows[feature] = (rows[feature] - size * gradient) / (1 + size * decay)

    for pairs in np.split(PAIRS, 2):
        loss += loss_of(rows, pairs)
        gradients, values = track_gradients(rows, pairs), DESIGN[pairs.ravel()]
        deviations = gradients - gradients.mean(axis=0)
        for place, feature in zip(*values.nonzero(), strict=True):
            if feature >= shared:
                gradient = (deviations if feature < centred else gradients)[place]
                adagrad(feature, values[place, feature] * gradient)
        for feature in np.flatnonzero(values[:, :shared].any(axis=0)):
            adagrad(feature, values[:, feature] @ deviations)
    return rows, squares, loss


def test_the_reference_gradient_equals_finite_differences():
    pairs = PAIRS[:BATCH]
    gradient = DESIGN[pairs.ravel()].T @ track_gradients(START, pairs)
    for direction in np.random.default_rng(1).normal(0, 1e-6, (5, *START.shape)):
        change = (loss_of(START + direction, pairs) - loss_of(START - direction, pairs)) / 2
        assert change == pytest.approx((gradient * direction).sum(), rel=1e-5)


@pytest.mark.parametrize(("shared", "centred", "decay"), [(0, 0, 0), (10, 40, 0), (10, 40, 3)])
def test_the_kernel_equals_the_reference(shared, centred, decay):
    rows, origin = Rows.of(np.c_[START, np.ones(FEATURES)]), Rows.of(ORIGIN[None])
    matrix = sparse.csr_array(DESIGN, dtype=np.float32)
    arrays = (matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    tracks = Tracks(*arrays, WEIGHTS.astype(np.float32), shared, centred)
    step = Step(*np.float32([SHARPNESS, 0.1, decay]))
    loss = train_batches(rows, origin, tracks, PAIRS.ravel(), step, Scratch.of(FACTORS + 1, shared))
    expected_rows, expected_squares, expected_loss = reference(shared, centred, 0.1, decay)
    assert loss == pytest.approx(expected_loss, rel=1e-5)
    np.testing.assert_allclose(rows.array[:, :FACTORS], expected_rows, atol=1e-5)
    np.testing.assert_allclose(rows.array[:, -1], expected_squares, rtol=1e-3)


def entries_of(lengths, weights):
    listeners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    tracks = np.arange(len(listeners), dtype=np.int32)
    return Entries(np.r_[0, np.cumsum(lengths)], tracks, listeners, np.float32(weights))


def drawn(entries, window, chunk=0, chunks=1, rounds=4000, room=100_000):
    pairs = np.empty((room, 2), np.int32)
    arguments = (entries, entries.weights, np.float32(1), window, chunk, chunks, rounds, pairs)
    return pairs[: draw_pairs(generator(0), *arguments)]


def test_pairs_keep_to_the_window_and_weigh_as_their_lighter_entry():
    pairs = drawn(entries_of([3, 2], [1, 1, 1, 1, 0.25]), Window(1, 1.0))
    counts = np.zeros((5, 5))
    np.add.at(counts, tuple(pairs.T), 1 / 4000)
    expected = np.zeros((5, 5))
    expected[[0, 1, 1, 2, 3, 4], [1, 0, 2, 1, 4, 3]] = 1, 0.5, 0.5, 1, 0.25, 0.25
    np.testing.assert_allclose(counts, expected, atol=0.03)
    assert not counts[expected == 0].any()


def test_chunks_share_out_the_entries_and_shuffle_them():
    entries = entries_of([50, 50], np.ones(100))
    chunks = [drawn(entries, Window(1, 0.0), chunk, 3, rounds=1) for chunk in range(3)]
    starts, ends = np.concatenate(chunks).T
    assert sorted(starts) == list(range(100))
    assert (np.diff(chunks[0][:, 0]) < 0).mean() > 0.3
    assert ((starts < 50) == (ends < 50)).all()
    assert np.abs(starts - ends).max() > 20


def test_drawing_stops_where_there_is_no_more_room():
    assert len(drawn(entries_of([2], [1, 1]), Window(1, 1.0), room=10)) == 10


def test_company_mixes_the_window_with_the_whole_history():
    sums = Rows(3, FACTORS)
    add_company(Rows.of(np.eye(3, FACTORS)), entries_of([3], [1, 0.5, 0.5]), Window(1, 0.6), sums)
    near = np.array([[0, 1, 0], [2 / 3, 0, 1 / 3], [0, 1, 0]])
    expected = (0.6 * near + 0.4 * np.array([0.5, 0.25, 0.25])) * [[1], [0.5], [0.5]]
    np.testing.assert_allclose(sums.array[:, :3], expected, atol=1e-6)


def test_a_cap_scales_down_one_persons_tracks_with_one_key():
    weights, people = np.float32([1, 1, 1, 1, 1, 0.5]), np.zeros(2)
    tracks, keys = np.int32([0, 1, 0, 1, 2, 0]), np.int32([0, 0, 1])
    cap_totals(np.array([0, 5, 6]), tracks, keys, 2.0, weights, np.zeros(2), people)
    assert weights.tolist() == [0.5, 0.5, 0.5, 0.5, 1, 0.5]
    assert people.tolist() == [1.5, 1]
