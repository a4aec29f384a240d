import numpy as np
import pytest

from itemrec_assets.evaluation.tuning import Tuning, confirmed, tune
from itemrec_assets.models.recipe import Between, Fit, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.errors import TooLarge
from itemrec_assets.project.settings import ModelSettings, TuningSettings
from itemrec_tests.worked import plays, split


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    ids = [f"{n:02}" for n in range(40)]
    folder = tmp_path_factory.mktemp("chain")
    return split(folder, plays({"ann": ids}), plays({"bob": ids}, 100), window={"radius": 1})


def noisy_line(training, settings, parameters):
    angles = np.linspace(0, 2, 40) + parameters["noise"] * np.random.default_rng(0).normal(size=40)
    return Fit(Embedding.of_some(np.stack([np.cos(angles), np.sin(angles)], 1), training.warm))


def too_big(training, settings, parameters):
    raise TooLarge("It does not fit.", 7.5)


def recipe(name, fit=noisy_line):
    return Recipe(name, "", fit, Embedding, {"noise": 1.0}, {"noise": Between(0.01, 2.0, log=True)})


def test_the_search_improves_on_the_defaults_and_is_equally_generous(chain):
    recipes = [recipe("one"), recipe("two"), recipe("big", too_big)]
    tuning = tune(recipes, chain, ModelSettings(), TuningSettings(trials=8))
    assert {name: len(trials) for name, trials in tuning.trials.items()} == {"one": 8, "two": 8}
    assert tuning.memory_wanted == 7.5
    assert {"noise": 1.0} in [trial.parameters for trial in tuning.trials["one"]]
    assert tuning.best(recipes[0])["noise"] < 0.3
    assert tuning.best(recipes[2]) == Tuning().best(recipes[0]) == {"noise": 1.0}


def test_what_a_sample_chose_stands_only_if_the_whole_agrees(chain):
    def opposite(training, settings, parameters):
        return noisy_line(training, settings, {"noise": 1 - parameters["noise"]})

    names, settings = ("right", "wrong", "big"), ModelSettings()
    sampled = tune(list(map(recipe, names)), chain, settings, TuningSettings(trials=6))
    whole = list(map(recipe, names, (noisy_line, opposite, too_big), strict=True))
    tuning = confirmed(sampled, whole, chain, settings)
    assert sampled.best(whole[0])["noise"] < 0.3
    assert list(map(tuning.best, whole)) == [sampled.best(whole[0]), {"noise": 1}, {"noise": 1}]
    assert tuning.memory_wanted == 7.5


def test_the_time_budget_ends_the_search(chain):
    budget = TuningSettings(seconds=0.05, trials=10**6)
    assert len(tune([recipe("one")], chain, ModelSettings(), budget).trials["one"]) < 1000
