import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.nearest import nearest


def full_scan(queries, items, n):
    scores = queries.astype(float) @ items.astype(float).T
    tracks = np.argsort(-scores, axis=1, kind="stable")[:, :n]
    return tracks, np.take_along_axis(scores, tracks, axis=1)


def test_a_case_worked_by_hand():
    items = np.float32([[1, 0], [0, 1], [2, 0], [1, 0]])
    lists = nearest(np.float32([[1, 0], [-1, -2], [0, 0]]), items, 5, 1)
    assert lists.tracks[:, :4].tolist() == [[2, 0, 3, 1], [0, 3, 1, 2], [0, 1, 2, 3]]
    assert lists.scores[:, :4].tolist() == [[2, 1, 1, 0], [-1, -1, -2, -2], [0, 0, 0, 0]]
    assert (lists.tracks[:, 4] == NO_TRACK).all()
    assert (lists.scores[:, 4] == -np.inf).all()


@given(
    items=st.integers(1, 2500),
    factors=st.sampled_from([1, 2, 7, 16, 33, 150]),
    n=st.sampled_from([1, 3, 20, 200]),
    kind=st.sampled_from(["ties", "rising", "one giant", "nearly equal", "equal"]),
)
def test_lists_are_those_of_a_full_scan(items, factors, n, kind):
    # Small whole numbers make every float32 sum exact, so that ties are real ties.
    random = np.random.default_rng(items)
    queries, vectors = (np.float32(random.integers(-3, 4, (k, factors))) for k in (13, items))
    match kind:
        case "rising":
            vectors[:, 0] = np.arange(items)
        case "one giant":
            vectors[0] *= 2**20
        case "nearly equal":
            vectors[:, 0] += 2**17
        case "equal":
            vectors[:] = vectors[0]
    lists, (tracks, scores) = nearest(queries, vectors, n, 1), full_scan(queries, vectors, n)
    np.testing.assert_array_equal(lists.tracks[:, :items], tracks)
    np.testing.assert_array_equal(lists.scores[:, :items], scores)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_real_numbers_of_any_size(scale):
    vectors = np.float32(np.random.default_rng(0).normal(size=(3000, 150)) * scale)
    lists = nearest(vectors[:100], vectors, 50, 1)
    np.testing.assert_allclose(lists.scores, full_scan(vectors[:100], vectors, 50)[1], rtol=1e-5)


def test_a_list_depends_on_neither_threads_nor_other_queries():
    vectors = np.float32(np.random.default_rng(0).normal(size=(1500, 20)))
    together, alone = nearest(vectors, vectors, 10, 3), nearest(vectors[::-7], vectors, 10, 1)
    np.testing.assert_array_equal(together.tracks[::-7], alone.tracks)
    np.testing.assert_array_equal(together.scores[::-7], alone.scores)


@pytest.mark.parametrize(("queries", "items", "n"), [(0, 4, 2), (3, 0, 2), (3, 4, 0)])
def test_nothing_to_list(queries, items, n):
    lists = nearest(np.ones((queries, 2), np.float32), np.ones((items, 2), np.float32), n, 2)
    assert lists.tracks.tolist() == [[NO_TRACK] * n] * queries


def test_bad_vectors_are_refused():
    with pytest.raises(ValueError, match="finite"):
        nearest(np.float32([[1, 0]]), np.float32([[np.nan, 0]]), 1, 1)
    with pytest.raises(ValueError, match="2 factors"):
        nearest(np.float32([[1, 0]]), np.float32([[1]]), 1, 1)
