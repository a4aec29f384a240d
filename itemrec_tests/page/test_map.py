import numpy as np
import pytest

from itemrec_assets.publishing.map import draw, extend, most_listened


def circles(count=600, groups=12):
    """Tracks in groups, whose centres are at right angles: no flat view parts them all."""
    group = np.arange(count) % groups
    noise = np.random.default_rng(1).normal(0, 0.12, (count, 16))
    return (np.eye(16)[group] + noise).astype(np.float32), group


def nearest_on(places):
    distances = np.abs(places[:, None] - places)
    np.fill_diagonal(distances, np.inf)
    return distances.argmin(axis=1)


def test_neighbours_stay_neighbours_and_the_map_repeats():
    vectors, group = circles()
    places = draw(vectors, threads=1)
    assert (group[nearest_on(places)] == group).mean() > 0.97
    assert np.array_equal(places, draw(vectors, threads=2))


def test_a_refresh_moves_nothing_and_puts_new_tracks_among_their_own():
    vectors, group = circles()
    before = np.append(draw(vectors[:560], 1), np.full(40, np.nan, np.complex64))
    after = extend(before, vectors, 1)
    assert np.array_equal(after[:560], before[:560])
    assert (group[nearest_on(after)] == group)[560:].mean() > 0.9
    assert np.array_equal(extend(after, vectors, 1), after)
    before[300:] = np.nan
    assert extend(before, vectors, 1) is None


@pytest.mark.parametrize("count", [0, 1, 2, 3, 13])
def test_a_few_identical_tracks_still_get_places(count):
    places = draw(np.ones((count, 2), np.float32), 1)
    assert len(set(places.tolist())) == count and np.isfinite(places).all()


def test_a_track_with_no_vector_has_no_place():
    vectors = np.array([[1, 0], [0, 0], [0, 1]], np.float32)
    assert most_listened(np.array([1, 9, 5], np.uint32), vectors).tolist() == [2, 0]
