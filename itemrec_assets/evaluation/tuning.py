"""The search for each model's parameters. It sees a validation split and nothing else."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from itemrec_assets.evaluation.figures import Figures, Seeds, evaluate
from itemrec_assets.interactions.splits import Split
from itemrec_assets.models.recipe import Between, OneOf, Parameters, Recipe
from itemrec_assets.project.errors import TooLarge
from itemrec_assets.project.progress import progress
from itemrec_assets.project.settings import ModelSettings, TuningSettings

logger = logging.getLogger(__name__)

SEEDS = 4000
STEPS = (1 / 8, 1 / 16)  # of a range

# Each model is tuned for the figures at which it can be strong, so that none is a straw man. The
# paper's models are tuned for the paper's figure. For itemx taste counts twice, since plain MPR
# can be bought with popularity.
GOALS = {
    "counts": ("recall_warm", "recall_all"),
    "ease": ("recall_warm",),
    "itemx": ("mpr", "mpr_weighted", "mpr_weighted", "recall_warm", "recall_all"),
}
PAPERS_GOAL = ("mpr",)


class Trial(BaseModel):
    parameters: dict[str, Any]
    merit: float
    figures: Figures


class Tuning(BaseModel):
    trials: dict[str, list[Trial]] = {}
    """By model, best first."""
    finals: dict[str, list[Trial]] = {}
    """Where those were on a sample: its best and the defaults, on the whole. The better first."""
    memory_wanted: float | None = None
    """The gigabytes that would let one more model be tuned."""

    def best(self, recipe: Recipe) -> dict[str, Any]:
        trials = self.finals.get(recipe.name) or self.trials.get(recipe.name)
        return dict(trials[0].parameters if trials else recipe.defaults)


def merit(model: str, figures: Figures) -> float:
    """The mean log of the model's goals, so that 1% of one is worth 1% of another."""
    terms = [
        math.log(max(getattr(figures, goal) or 0, 1e-6)) * (-1 if goal.startswith("mpr") else 1)
        for goal in GOALS.get(model, PAPERS_GOAL)
    ]
    return sum(terms) / len(terms)


def try_parameters(
    recipe: Recipe, parameters: Parameters, validation: Split, settings: ModelSettings
) -> Trial:
    similarity = recipe.fit(validation.training, settings, parameters).similarity
    seeds = Seeds.of(validation, SEEDS)
    if "recall_all" not in GOALS.get(recipe.name, PAPERS_GOAL):
        seeds = seeds._replace(all=np.empty(0, int))
    figures = evaluate(similarity, validation, seeds)
    return Trial(parameters=dict(parameters), merit=merit(recipe.name, figures), figures=figures)


def tune(
    recipes: Sequence[Recipe], validation: Split, settings: ModelSettings, budget: TuningSettings
) -> Tuning:
    """Every model gets the same time and the same number of trials."""
    searched = [recipe for recipe in recipes if recipe.space]
    trials, wanted = {}, []
    for recipe in searched:
        seconds = budget.seconds / len(searched)
        logger.info("  Tuning %s: up to %d trials or %.3g s", recipe.name, budget.trials, seconds)
        try:
            found = search(recipe, validation, settings, seconds, budget.trials)
        except TooLarge as reason:
            logger.info("Not tuning %s. %s", recipe.name, reason)
            wanted.append(reason.gigabytes)
            continue
        trials[recipe.name] = _best_first(found)
    return Tuning(trials=trials, memory_wanted=min(wanted, default=None))


def confirmed(
    tuning: Tuning, recipes: Sequence[Recipe], whole: Split, settings: ModelSettings
) -> Tuning:
    """Tries what a sample of users chose against the defaults, on all of them.

    A track has few listeners in a sample, which then asks for penalties that can ruin the model.
    """
    trials, finals = dict(tuning.trials), {}
    wanted = [tuning.memory_wanted] if tuning.memory_wanted else []
    for recipe in recipes:
        if (chosen := tuning.best(recipe)) != recipe.defaults:
            logger.info("Trying what the sample chose for %s on all the users", recipe.name)
            rivals = recipe.defaults, chosen
            try:
                tried = [try_parameters(recipe, each, whole, settings) for each in rivals]
            except TooLarge as reason:
                wanted.append(reason.gigabytes)
                del trials[recipe.name]
                continue
            finals[recipe.name] = _best_first(tried)
    return Tuning(trials=trials, finals=finals, memory_wanted=min(wanted, default=None))


def _best_first(trials: Sequence[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: -trial.merit)


def search(
    recipe: Recipe, validation: Split, settings: ModelSettings, seconds: float, most: int
) -> list[Trial]:
    """The defaults go first, so tuning never ends on something that validates worse.

    A large log has time for a handful of trials, too few to spend at random. So the search walks
    uphill from the defaults, and Optuna's TPE takes over wherever no single step gains.
    """
    import optuna  # slow to load, and most runs have nothing to tune

    def distribution(values: Between | OneOf) -> optuna.distributions.BaseDistribution:
        if isinstance(values, OneOf):
            return optuna.distributions.CategoricalDistribution(values.choices)
        if isinstance(values.low, int) and isinstance(values.high, int):
            return optuna.distributions.IntDistribution(values.low, values.high, values.log)
        return optuna.distributions.FloatDistribution(*values)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space = {name: distribution(values) for name, values in recipe.space.items()}
    sampler = optuna.samplers.TPESampler(seed=settings.seed, n_startup_trials=1)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    trials: list[Trial] = []
    deadline = time.monotonic() + seconds
    while len(trials) < most and time.monotonic() < deadline:
        progress(f"Tuning {recipe.name}, trial {len(trials) + 1}")
        tried = [trial.params for trial in study.trials]
        defaults = {name: recipe.defaults[name] for name in space}
        steps = (p for size in STEPS for p in _steps_from(study.best_params, recipe, size))
        nearby = steps if tried else [defaults]
        if untried := next((point for point in nearby if point not in tried), None):
            study.enqueue_trial(untried)
        asked = study.ask(space)
        trials.append(
            try_parameters(recipe, {**recipe.defaults, **asked.params}, validation, settings)
        )
        study.tell(asked, trials[-1].merit)
    return trials


def _steps_from(point: Parameters, recipe: Recipe, size: float) -> Iterator[dict[str, Any]]:
    """The points that differ from this one by a step in one parameter."""
    for name, values in recipe.space.items():
        if isinstance(values, OneOf):
            yield from ({**point, name: choice} for choice in values.choices)
            continue
        low, high, log = values
        for step in (size, -size):
            moved = point[name] * (high / low) ** step if log else point[name] + (high - low) * step
            moved = round(moved) if isinstance(low, int) else float(f"{moved:.3g}")
            yield {**point, name: min(max(moved, low), high)}
