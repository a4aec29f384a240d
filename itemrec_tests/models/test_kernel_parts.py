import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemrec_assets.models.kernels.jit import kernel
from itemrec_assets.models.kernels.rows import (
    Rows,
    load,
    prefetch,
    totals,
    transpose,
    width_of,
    zero_row,
)
from itemrec_assets.models.kernels.sampling import alias_table, draw, generator, random_unit
from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.models.kernels.vector import dot, partial_dot, splat, total, with_tail
from itemrec_assets.models.kernels.weighted import weighted_sums


@kernel
def exercise(rows, out, partials, narrow):
    prefetch(rows, 1)
    a, b = rows[0], rows[1]
    out[0] = (2 * a - b / 4 + 1) * -b
    out[1] = math.exp(a * 10)
    out[2] = math.log(math.sqrt(a * a))
    out[3] = min(max(a, b), 0.5)
    summed = zero_row(rows)
    summed += with_tail(a, (0, 0.0, 0))
    out[4] = summed
    out[5, 0], out[5, 1], out[5, 2] = dot(a, b), total(a), width_of(rows)
    narrow[0] = load(rows, 1, 3, 16) + splat(rows[0, 5])
    for i in range(16):
        partials[i] = partial_dot(a, rows[i])
    narrow[1] = totals(partials, 0)


def test_vector_operations_agree_with_numpy():
    rows, out = Rows.of(np.random.default_rng(0).normal(size=(16, 48))), Rows(6, 48)
    exercise(rows, out, Rows(16, 16), narrow := Rows(2, 16))
    a, b = rows.array[:2].astype(float)
    expected = np.zeros((6, 48))
    expected[:4] = (2 * a - b / 4 + 1) * -b, np.exp(a * 10), np.log(abs(a)), np.fmax(a, b)
    expected[3] = np.fmin(expected[3], 0.5)
    expected[4, :45] = a[:45]
    expected[5, :3] = a @ b, a.sum(), 48
    np.testing.assert_allclose(out.array, expected, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(narrow.array, [b[3:19] + a[5], rows.array @ a], rtol=1e-5, atol=1e-6)


@kernel
def multiply(rows, weights, out, turned):
    out[0], out[1] = weighted_sums(rows, 2, 5, weights, (0, 16), 1)
    (out[2],) = weighted_sums(rows, 0, 3, weights, (4,), 16)
    (out[3],) = weighted_sums(rows, 0, 0, weights, (0,), 1)
    transpose(rows, (1, 16), turned, (2, 16))


@pytest.mark.parametrize("width", [32, 400])  # one strip; several, on any processor
def test_weighted_sums_and_a_transposed_tile_agree_with_numpy(width):
    random = np.random.default_rng(0)
    rows, weights = Rows.of(random.normal(size=(17, width))), Rows.of(random.normal(size=(3, 16)))
    out, turned = Rows.of(np.ones((4, width))), Rows(18, 48)
    multiply(rows, weights, out, turned)
    expected = [*weights.array[:2, :5] @ rows.array[2:7], weights.array[:, 4] @ rows.array[:3]]
    np.testing.assert_allclose(out.array, [*expected, np.zeros(width)], atol=1e-5)
    assert np.array_equal(turned.array, np.pad(rows.array[1:, 16:32].T, [(2, 0), (16, 16)]))


@pytest.mark.parametrize(("columns", "width"), [(1, 16), (16, 16), (153, 160)])
def test_rows_are_whole_cache_lines(columns, width):
    rows = Rows(3, columns)
    assert rows.array.shape == (3, width)
    assert rows.address % 64 == 0


@given(st.lists(st.sampled_from([0, 0, 1, 1, 0.1, 3, 7, 1e6]), min_size=1).filter(any))
def test_alias_table_holds_each_weight(weights):
    table = alias_table(np.array(weights))
    kept = (table >> 32) / 2**32
    chances = kept + np.bincount((table & 0xFFFFFFFF).astype(int), 1 - kept, len(table))
    np.testing.assert_allclose(chances / len(table), np.divide(weights, sum(weights)), atol=1e-8)


@kernel
def sample(state, table, drawn, units):
    for i in range(len(drawn)):
        drawn[i], units[i] = draw(state, table), random_unit(state)


def test_draws_follow_the_weights():
    drawn, units = np.empty(100_000, np.int64), np.empty(100_000)
    sample(generator(0), alias_table(np.array([1, 0, 6, 3])), drawn, units)
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), [0.1, 0, 0.6, 0.3], rtol=0.03)
    np.testing.assert_allclose(np.quantile(units, [0, 0.5, 1]), [0, 0.5, 1], atol=0.01)


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_return_results_in_order(threads):
    assert map_threads(lambda span: "abcdefg"[span], spans(7, 3), threads) == ["abc", "def", "g"]
