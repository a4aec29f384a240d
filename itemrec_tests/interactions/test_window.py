from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.window import TIME_REACH, cooccurrences
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import WindowSettings


def counted(lists, seconds=None, memory=10**9, **window):
    tracks = np.array([track for tracks in lists for track in tracks], np.int32)
    histories = Histories(
        np.cumsum([0, *map(len, lists)]),
        tracks,
        np.array(seconds or [0] * len(tracks), np.int64),
        np.arange(len(lists), dtype=np.int32),
        int(tracks.max(initial=0)) + 1,
        np.ones(len(tracks), bool),
    )
    pairs = cooccurrences(histories, WindowSettings(**window), Compute(1, memory))
    return {(track, context): count for track, context, count in pairs.iter_rows()}


def test_the_window_never_crosses_listeners():
    assert counted([[0, 1, 2], [2, 1], [3]], radius=1) == {(0, 1): 1, (1, 2): 2}


@pytest.mark.parametrize(("weights", "far"), [("none", 1), ("harmonic", 1 / 2), ("linear", 3 / 4)])
def test_distance_weights(weights, far):
    assert counted([[0, 1, 2]], radius=4, weights=weights) == {(0, 1): 1, (0, 2): far, (1, 2): 1}


def test_a_window_by_time_ignores_the_radius():
    found = counted([[0, 1, 2, 3]], [0, 30, 60, 121], minutes=1, radius=1)
    assert found == {(0, 1): 1, (0, 2): 1, (1, 2): 1}


def test_weights_by_time():
    found = counted([[0, 1, 2]], [0, 1, 31], minutes=1, weights="linear")
    assert found == {(0, 1): 1, (0, 2): 0.5, (1, 2): 0.5}


def test_a_bulk_import_in_one_second_is_not_quadratic():
    assert max(high - low for low, high in counted([range(300)], minutes=1)) == TIME_REACH


def test_nothing_to_count():
    assert counted([]) == counted([[4]], weights="linear") == {}


def test_the_highest_track_numbers_survive_packing():
    assert counted([[2**27 - 1, 2**27 - 2]]) == {(2**27 - 2, 2**27 - 1): 1}


@given(
    st.lists(st.lists(st.integers(0, 12), min_size=1, unique=True), min_size=1, max_size=6),
    st.integers(1, 6),
    st.sampled_from([1500, 10**9]),
)
def test_it_matches_counting_by_hand_in_any_number_of_shards(lists, radius, memory):
    expected = Counter(
        tuple(sorted((a, b)))
        for tracks in lists
        for (i, a), (j, b) in combinations(enumerate(tracks), 2)
        if j - i <= radius
    )
    assert counted(lists, radius=radius, memory=memory) == expected
