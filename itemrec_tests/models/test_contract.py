"""What every model must do."""

import random
from dataclasses import replace

import numpy as np
import pytest

from itemrec_assets.evaluation.figures import Seeds, evaluate
from itemrec_assets.models.ease import EASE
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.recipe import OneOf
from itemrec_assets.models.recipes import RECIPES
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.settings import ModelSettings
from itemrec_tests.worked import plays, split

SETTINGS = ModelSettings(factors=16)
every_recipe = pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Six scenes of twelve tracks and two artists. Each listener keeps to one scene."""
    draw = random.Random(0)
    ids = [[f"{scene}-{n:02}" for n in range(12)] for scene in range(6)]
    tracks = [
        {"track_id": id_, "creators": [f"{id_[0]}-{n % 2}"]}
        for scene in ids
        for n, id_ in enumerate(scene)
    ]
    train = plays({f"old{n}": draw.sample(ids[n % 6], 6) for n in range(240)})
    test = plays({f"new{n}": draw.sample(ids[n % 6], 3) for n in range(60)}, start=100)
    return split(
        tmp_path_factory.mktemp("scenes"), train, test, [*tracks, {"track_id": "unplayed"}]
    )


def fit(recipe, training, settings=SETTINGS, **parameters):
    return recipe.fit(training, settings, {**recipe.defaults, **parameters}).similarity


def lists_of(similarity, training, n=10):
    return similarity.neighbours(np.arange(len(training)), training.played, n)


@every_recipe
def test_it_finds_the_scenes(recipe, scenes):
    mpr = evaluate(fit(recipe, scenes.training), scenes, Seeds.of(scenes)).mpr
    assert 0.4 < mpr < 0.6 if recipe.name == "popular" else mpr < 0.35


@every_recipe
def test_lists_follow_the_scores_and_the_mask(recipe, scenes):
    similarity, seeds = fit(recipe, scenes.training), np.arange(72)
    among = scenes.training.played & (np.arange(73) % 3 > 0)
    tracks, scores = similarity.neighbours(seeds, among, 100)
    dense = similarity.scorer(seeds)(seeds)
    for seed in seeds:
        listed = tracks[seed][tracks[seed] != NO_TRACK]
        assert 0 < len(listed) == len(set(listed))
        assert seed not in listed
        assert among[listed].all()
        assert (np.diff(scores[seed, : len(listed)]) <= 0).all()
        assert scores[seed, : len(listed)] == pytest.approx(dense[seed, listed], abs=1e-4)


@every_recipe
def test_one_seed_gives_one_model_and_it_survives_storage(recipe, scenes, tmp_path):
    fit(recipe, scenes.training).save(tmp_path)
    stored, again = recipe.kind.load(tmp_path), fit(recipe, scenes.training)
    np.testing.assert_array_equal(
        lists_of(stored, scenes.training).tracks, lists_of(again, scenes.training).tracks
    )


@every_recipe
def test_ten_tracks_and_150_factors_give_finite_scores(recipe, tmp_path):
    tracks = [{"track_id": track, "creators": ["one"]} for track in "abcdefghij"]
    training = split(
        tmp_path, plays({"ann": "abcdefghi", "bob": "cba", "cat": "j"}), tracks=tracks
    ).training
    every = np.arange(10)
    assert np.isfinite(fit(recipe, training, ModelSettings()).scorer(every)(every)).all()


@every_recipe
def test_the_defaults_lie_in_the_search_space(recipe):
    for name, values in recipe.space.items():
        default = recipe.defaults[name]
        assert (
            default in values.choices
            if isinstance(values, OneOf)
            else values.low <= default <= values.high
        )


@pytest.mark.parametrize("listeners", [3, 9])
def test_ease_equals_its_closed_form_on_either_side(tmp_path, listeners):
    draw = random.Random(1)
    histories = {f"user{n}": draw.sample("abcdef", 5) for n in range(listeners)}
    training = split(tmp_path, plays(histories)).training
    matrix = training.matrix().toarray().astype(float)
    inverse = np.linalg.inv(matrix.T @ matrix + 2 * np.eye(len(training)))
    every, others = np.arange(len(training)), ~np.eye(len(training), dtype=bool)
    scores = fit(EASE, training, **{"lambda": 2.0}).scorer(every)(every)
    assert scores[others] == pytest.approx((-inverse / inverse.diagonal())[others], abs=1e-4)


def test_ease_says_what_it_needs_where_it_does_not_fit(scenes):
    with pytest.raises(NotFeasible, match=r"needs .* GB"):
        fit(EASE, replace(scenes.training, compute=Compute(1, memory=1000)))


@every_recipe
def test_lists_are_the_same_a_few_seeds_at_a_time(recipe, scenes, monkeypatch):
    similarity = fit(recipe, scenes.training)
    whole = lists_of(similarity, scenes.training)
    monkeypatch.setattr("itemrec_assets.models.similarity.MOST_SEEDS", 7)
    np.testing.assert_array_equal(lists_of(similarity, scenes.training), whole)
