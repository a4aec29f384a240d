"""Learning, falling back, and storage."""

import logging
from itertools import pairwise

import numpy as np
import pytest

from itemrec_assets.models.ranking import examples
from itemrec_assets.models.ranking import ranker as ranker_module
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.network import OTHERS_WEIGHT, Examples, Network, chances, train
from itemrec_assets.models.ranking.ranker import Ranker, learn_ranker
from itemrec_assets.models.ranking.shards import ranked_lists
from itemrec_assets.models.ranking.signals import SIGNALS, Signal
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.settings import ModelSettings
from itemrec_tests.worked import plays, split

SETTINGS = ModelSettings()


@pytest.fixture(scope="module")
def learned(scenes, noise):
    return learn_ranker(scenes, noise(scenes.training), SETTINGS)


def test_gradients_are_those_of_the_cross_entropy():
    random = np.random.default_rng(0)
    network = Network(
        random.normal(size=4), (random.normal(size=(5, 4)), random.normal(size=(1, 6)))
    )
    signals, stands_for = random.normal(size=(3, 8)), random.uniform(1, 3, (2, 4))
    shares = np.array([[0.5, 0, 0.25, 0], [0, 0, 0, 0]])

    def loss():
        p = chances(network.forward(signals)[0].reshape(2, 4), stands_for / OTHERS_WEIGHT)
        others = OTHERS_WEIGHT * (1 - shares.sum(1)) * np.log(1 - p.sum(1))
        return -((shares * np.log(p)).sum(1) + others).mean()

    gradients = network.gradients(signals, shares, stands_for)
    for weights, gradient in zip([network.direct, *network.layers], gradients, strict=True):
        for place in np.ndindex(weights.shape):
            before = loss()
            weights[place] += 1e-6
            assert (loss() - before) / 1e-6 == pytest.approx(gradient[place], abs=1e-3)
            weights[place] -= 1e-6


@pytest.mark.parametrize("sizes", [(7,), (7, 1), (70, 5, 1), (3, 64, 32, 1)])
def test_scoring_agrees_with_the_pass_that_learning_makes(sizes):
    def draw(*shape):
        return np.random.default_rng(shape).normal(size=shape).astype(np.float32)

    layers = tuple(draw(outputs, inputs + 1) for inputs, outputs in pairwise(sizes))
    network, signals = Network(draw(sizes[0] + 1), layers), draw(sizes[0], 203)
    np.testing.assert_allclose(network.logits(signals), network.forward(signals)[0], atol=1e-3)


def test_the_network_learns_what_no_weighted_sum_can_and_ignores_a_constant():
    signals = np.random.default_rng(0).normal(5, 2, (500, 2, 10)).astype(np.float32)
    signals[:, 1] = 0
    best = np.abs(signals[:, 0] - 5).argmin(axis=1)
    shares = np.eye(10, dtype=np.float32)[best]
    lessons = Examples(signals, shares, np.ones_like(shares))
    network = train(Network(np.zeros(3, np.float32)), lessons, 400, 0)
    logits = examples.logits_of(network, signals)
    assert (logits.argmax(axis=1) == best).mean() > 0.8
    signals[:, 1] = 7
    np.testing.assert_array_equal(examples.logits_of(network, signals), logits)


def test_sampled_candidates_stand_for_them_all(scenes, noise):
    evidence, seeds = Evidence(scenes.training, noise(scenes.training)), np.arange(600)
    seeds = seeds[np.diff(scenes.pairs.indptr) > 0]
    whole, some = (
        examples.examples_of(evidence, scenes.pairs, ["cosine"], seeds, sampled)
        for sampled in (0, 1)
    )
    assert some.shares.shape[1] < whole.shares.shape[1]
    assert some.stands_for.sum() == pytest.approx(whole.stands_for.sum(), rel=0.02)
    assert some.shares.sum() == pytest.approx(whole.shares.sum(), rel=0.02)


def test_it_learns_to_distrust_a_useless_embedding(learned):
    recall, importance = learned.description.held_out_recall, learned.description.importance
    assert learned.learned
    assert recall["fixed"] < recall["learned"] <= recall["ceiling"]
    assert list(importance.values()) == sorted(importance.values(), reverse=True)
    assert importance["same_album"] == 0


def test_scores_are_the_chances_of_being_a_partner(learned, scenes, noise):
    seeds = np.flatnonzero(np.diff(scenes.pairs.indptr))
    tracks, scores = ranked_lists(scenes.training, noise(scenes.training), learned, seeds)
    partners = scenes.pairs[seeds].toarray()
    shares = np.take_along_axis(partners / partners.sum(axis=1, keepdims=True), tracks, 1)
    assert scores[:, :20].sum() == pytest.approx(shares[:, :20].sum(), rel=0.1)


def test_too_little_data_gives_fixed_weights(tmp_path, noise):
    tiny = split(tmp_path, plays({"ann": "abc"}), plays({"bob": "abc"}, start=9))
    ranker = learn_ranker(tiny, noise(tiny.training), SETTINGS)
    assert not ranker.learned
    assert "3 validation seeds are too few" in ranker.description.summary


def test_so_does_learning_that_gains_nothing(tmp_path):
    """Each seed's one partner is its artist's other track, which fixed weights already find."""
    couples = {f"u{n}": [f"{n}a", f"{n}b"] for n in range(160)}
    tracks = [{"track_id": id_, "creators": [user]} for user in couples for id_ in couples[user]]
    later = plays({f"new-{user}": ids for user, ids in couples.items()}, start=9)
    easy = split(tmp_path, plays(couples), later, tracks)
    ranker = learn_ranker(
        easy, Embedding(np.ones((320, 2), np.float32), easy.training.played), SETTINGS
    )
    assert not ranker.learned
    assert ranker.description.held_out_recall["fixed"] == 1


def test_a_ranker_survives_storage_and_new_signals(learned, scenes, noise, tmp_path, monkeypatch):
    def lists(ranker):
        return ranked_lists(scenes.training, noise(scenes.training), ranker, np.arange(20))

    for ranker in learned, Ranker.fixed():
        ranker.save(tmp_path)
        expected = lists(ranker)
        monkeypatch.setitem(SIGNALS, f"new{ranker.learned}", Signal(lambda p: p.candidates, 1))
        stored = Ranker.load(tmp_path)
        assert (stored.learned, stored.description) == (ranker.learned, ranker.description)
        np.testing.assert_array_equal(lists(stored), expected)


def test_a_stored_ranker_with_an_unknown_signal_is_refused(tmp_path, monkeypatch):
    Ranker.fixed().save(tmp_path)
    monkeypatch.delitem(SIGNALS, "same_album")
    with pytest.raises(ItemrecError, match=r"ranker\.json.*same_album"):
        Ranker.load(tmp_path)


@pytest.mark.parametrize(("huge", "taught"), [(600, 320), (599, 160)])
def test_a_huge_catalogue_teaches_from_half_the_seeds(
    scenes, noise, monkeypatch, caplog, huge, taught
):
    monkeypatch.setattr("itemrec_assets.models.ranking.ranker.MOST_SEEDS", 400)
    monkeypatch.setattr("itemrec_assets.models.ranking.ranker.HUGE_CATALOGUE", huge)
    with caplog.at_level("INFO"):
        learn_ranker(scenes, noise(scenes.training), SETTINGS)
    assert f"from {taught} seeds" in caplog.text


def test_a_tight_budget_teaches_from_fewer_seeds_and_says_so(scenes, noise, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("itemrec_assets"), "propagate", True)
    monkeypatch.setattr(ranker_module, "FEW_BUT_ENOUGH", 400)
    learn_ranker(scenes.on(Compute(1, 50_000_000)), noise(scenes.training), SETTINGS)
    assert "learns from 400 seeds of" in caplog.text
