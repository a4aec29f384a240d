import numpy as np
import pytest

from itemrec_assets.evaluation.ranks import figures_among
from itemrec_assets.interactions.thinning import thinned
from itemrec_assets.models.similarity import Embedding
from itemrec_tests.worked import NO_FILTERS, named_pairs, plays, split


def test_a_cold_seed_is_ranked_against_all_the_warm_tracks(tmp_path):
    train = plays({"ann": "abcd", "bob": "abcdz"})
    filters = NO_FILTERS | {"min_users_per_track": 2}
    made = split(tmp_path, train, plays({"cat": "zb", "dan": "ab"}, 100), positives=filters)
    angles = np.radians([0, 10, 20, 30, 29])
    circle = Embedding.of_some(np.stack([np.cos(angles), np.sin(angles)], 1), np.ones(5, bool))
    # From z, two of b's three rivals are nearer. From a, neither of its two is.
    figures = figures_among(circle.scorer, made, np.array([4, 0]), made.training.warm)
    assert figures.mpr == pytest.approx([2 / 3, 0])


def test_a_thinned_split_is_some_peoples_own(tmp_path):
    train = plays({"ann": "bdf", "bob": "abce", "cat": "db", "dan": "cd"})
    whole = split(tmp_path / "whole", train, plays({"eve": "bd", "fay": "cd", "gus": "df"}, 100))
    part = thinned(whole, 2, 2, tmp_path)
    tracks = part.training.tracks.select("track_id", "listeners", "warm_listeners")
    # ann and cat stay. Of what they never heard, a, c and e are at even places.
    assert tracks.rows() == [
        *[("a", 0, 0), ("b", 2, 2), ("c", 0, 0)],
        *[("d", 2, 2), ("e", 0, 0), ("f", 1, 0)],
    ]
    part = thinned(whole, 3, 1, tmp_path)
    ids = part.training.tracks["track_id"]
    assert ids.to_list() == list("abcdf")
    assert "".join(ids.gather(next(part.training.shards("listens")).tracks)) == "bdf" + "cd"
    pairs = named_pairs(part.all_pairs, part.training)
    assert len(pairs) == 2 and pairs.keys() < named_pairs(whole.all_pairs, whole.training).keys()
