import numpy as np
import pytest

from itemrec_assets.evaluation import figures, recall
from itemrec_assets.evaluation.figures import Seeds, bins_of, evaluate, interval
from itemrec_assets.evaluation.ranks import warm_figures
from itemrec_assets.evaluation.similarity_functions import compare_functions
from itemrec_assets.models.popularity import OneList
from itemrec_assets.models.similarity import Embedding
from itemrec_tests.worked import NO_FILTERS, plays, split


def score(similarity, made):
    return evaluate(similarity, made, Seeds.of(made))


def at_angles(*degrees):
    radians = np.radians(degrees)
    vectors = np.stack([np.cos(radians), np.sin(radians)], axis=1).astype(np.float32)
    return Embedding(vectors, np.ones(len(degrees), bool))


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    """a, b, c and d have 1, 3, 1 and 2 listeners. The one test pair is a with c."""
    train = plays({"ann": "abcd", "bob": "bd", "cat": "b"})
    return split(tmp_path_factory.mktemp("four"), train, plays({"dan": "ac"}, start=100))


@pytest.fixture(scope="module")
def fifty(tmp_path_factory):
    """Tracks 00 to 29 are by one artist, the rest each by its own. 00 goes with 01 and 35."""
    ids = [f"{n:02}" for n in range(50)]
    tracks = [{"track_id": id_, "creators": [max(id_, "29")]} for id_ in ids]
    test = plays({"bob": ["00", "01"], "cat": ["00", "35"]}, start=100)
    return split(tmp_path_factory.mktemp("fifty"), plays({"ann": ids}), test, tracks)


def test_mpr_by_hand(four):
    # From a, b is nearer than c and d is not. From c, both are nearer than a.
    result = score(at_angles(0, 10, 50, 60), four)
    assert result.mpr == pytest.approx((1 / 2 + 2 / 2) / 2)
    assert result.mpr_weighted == pytest.approx((3 / 5 + 5 / 5) / 2)
    assert result.mpr_by_bin == {5: result.mpr}


@pytest.mark.parametrize("value", [0, 1])
def test_equal_vectors_score_as_chance(fifty, value):
    result = score(Embedding(np.full((50, 4), value, np.float32), np.ones(50, bool)), fifty)
    assert result.mpr == result.mpr_weighted == pytest.approx(0.5)
    assert result.recall_warm == pytest.approx(20 / 49)


@pytest.mark.parametrize("at_once", [2, 100])
def test_list_figures_by_hand(fifty, monkeypatch, at_once):
    monkeypatch.setattr(recall, "SEEDS_AT_ONCE", at_once)
    # Everyone gets 00, 01, 02, ... The seeds 01 and 35 find 00; 00 finds 01, and 35 only once the
    # cap has cleared the big artist away.
    result = score(OneList(-np.arange(50, dtype=np.float32), np.ones(50, bool)), fifty)
    assert result.recall_all == pytest.approx((1 / 2 + 1 + 1) / 3)
    assert result.recall_capped == 1
    assert result.recall_other_artists == pytest.approx((0 + 1) / 2)
    assert result.coverage == 21 / 50
    assert result.popularity == 1


def test_a_seed_without_a_list_scores_zero(tmp_path):
    train = plays({"ann": "abc", "bob": "abc", "cat": "az"})
    filters = NO_FILTERS | {"min_users_per_track": 2}
    made = split(tmp_path, train, plays({"dan": "ab", "eve": "zc"}, 100), positives=filters)
    result = score(Embedding.of_some(np.eye(3), made.training.warm), made)
    assert (result.recall_warm, result.recall_all) == (1, 2 / 4)


def test_bins_have_upper_edges():
    assert bins_of(np.array([5, 6, 1000, 1001, 10**6])).tolist() == [5, 10, 1000, 5000, 15000]


def test_the_interval_is_about_two_standard_errors():
    values = np.random.default_rng(1).normal(size=10_000)
    low, high = interval(values)
    assert low < values.mean() < high
    assert (high - low) / 2 == pytest.approx(1.96 / 100, rel=0.2)


def test_seeds_are_sampled_past_the_limit(fifty, monkeypatch):
    assert len(Seeds.of(fifty).all) == 3
    monkeypatch.setattr(figures, "EXACT_SCORES", 100)
    monkeypatch.setattr(figures, "SAMPLED_LISTS", 2)
    assert len(Seeds.of(fifty).all) == 2


def test_a_sample_that_favours_the_hits_still_gives_the_mean_of_all(tmp_path, monkeypatch):
    # 00 to 03 are hits, alike and heard together. The other 40 are far from their partners.
    ids = [f"{n:02}" for n in range(44)]
    train = plays({"ann": ids} | {f"fan {n}": ids[:4] for n in range(6)})
    test = plays({"bob": ids[:4]} | {f"new {n}": [ids[n], ids[n + 20]] for n in range(4, 24)}, 100)
    made, model = split(tmp_path, train, test), at_angles(0, 1, 2, 3, *range(4, 364, 9))
    exact = score(model, made)
    limits = {"EXACT_COMPARISONS": 0, "SAMPLED_RANKS": 0, "SEEDS_A_BIN": 4, "PARTNERS_A_SEED": 2}
    for name, value in limits.items():
        monkeypatch.setattr(figures, name, value)
    assert len(Seeds.of(made).warm) == 8
    assert exact.mpr_by_bin[5] > 0.95 and exact.mpr_by_bin[10] < 0.1
    assert score(model, made).mpr == pytest.approx(exact.mpr, abs=0.01)


def test_every_partner_is_as_likely_to_be_ranked(tmp_path):
    ids = [f"{n:02}" for n in range(6)]
    made, model = (
        split(tmp_path, plays({"ann": ids}), plays({"bob": ids}, 100)),
        at_angles(*range(6)),
    )
    one = warm_figures(model, made, np.zeros(2000, int), most_partners=1).mpr
    values, times = np.unique(one, return_counts=True)
    assert values.tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert times == pytest.approx([400] * 5, rel=0.15)


def test_the_dot_product_favours_long_vectors(tmp_path):
    ids = [f"{n:02}" for n in range(60)]
    train = plays({"ann": ids, "bob": ids[30:]})
    made = split(tmp_path, train, plays({"cat": ids[:2]}, start=100))
    lengths = np.where(np.arange(60) < 30, 1, 10)[:, None].astype(np.float32)
    embedding = Embedding(at_angles(*range(60)).vectors * lengths, np.ones(60, bool))
    biases = compare_functions(embedding, made)
    assert (biases["dot"].popularity, biases["dot"].recall_all) == (2, 0)
    assert (biases["cosine"].popularity, biases["cosine"].recall_all) == (1, 1)
