"""Assets that learn from a split's validation data: features, parameters and the ranker."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field, TypeAdapter

from itemrec_assets.defs.interactions import (
    USERS_SAMPLED,
    WARM_PAIRS,
    validation_of,
    validation_split,
    whole_validation_of,
)
from itemrec_assets.defs.stage import WANTED, Facts, StageConfig, Step, stage
from itemrec_assets.evaluation import report
from itemrec_assets.evaluation.side_information import Contribution, weigh_groups
from itemrec_assets.evaluation.tuning import Tuning, confirmed, tune
from itemrec_assets.interactions.splits import ENOUGH_PAIRS
from itemrec_assets.models.audio.listening import learn_encoders, with_audio
from itemrec_assets.models.itemx import ITEMX
from itemrec_assets.models.ranking.ranker import Ranker, learn_ranker
from itemrec_assets.models.recipes import RECIPES
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.markdown import table
from itemrec_assets.project.stamps import digest

CONTRIBUTIONS = TypeAdapter(list[Contribution])
TRUSTED_SHARE = 0.5  # of the users; what a smaller sample chooses has to be confirmed
TOO_LITTLE = f"There are fewer than {ENOUGH_PAIRS:,} warm validation pairs."


class TuningConfig(StageConfig):
    seconds: float | None = Field(
        default=None, description="The time budget, in place of tuning.seconds."
    )
    trials: int | None = Field(
        default=None, description="Trials a model, in place of tuning.trials."
    )


def contributions_of(step: Step) -> list[Contribution]:
    return CONTRIBUTIONS.validate_json((step.read(side_information) / "groups.json").read_bytes())


def tuning_of(step: Step) -> Tuning:
    return Tuning.model_validate_json((step.read(tuned_parameters) / "tuning.json").read_bytes())


def _tunes(step: Step) -> bool:
    return step.project.settings.tuning.seconds > 0


def _can_validate(step: Step) -> bool:
    step.require(step.beside(validation_split))  # a run config may ask for tuning that is off
    return bool(step.beside(validation_split).facts.get(WARM_PAIRS, 0) >= ENOUGH_PAIRS)


def ranker_facts(ranker: Ranker) -> Facts:
    description = ranker.description
    facts: Facts = {"ranker": description.summary}
    facts |= {f"held-out recall, {name}": v for name, v in description.held_out_recall.items()}
    if description.importance:
        facts["signals"] = table(["signal", "share of the sway"], description.importance.items())
    return facts


@stage(
    group="tuning",
    kinds=("numba",),
    per="split",
    deps=(validation_split,),
    settings=("model",),
    reads_deps=_tunes,
    watch=lambda step: {"tuning.seconds": digest(_tunes(step))},  # only whether it is 0
    version=ITEMX.version,
)
def side_information(step: Step, out: Path, config: StageConfig) -> Facts:
    """What each group of features adds to itemx, by bin. One that does not help is left out."""
    settings, groups = step.project.settings, []
    if _tunes(step) and _can_validate(step):
        groups = weigh_groups(validation_of(step), settings.model)
    (out / "groups.json").write_bytes(CONTRIBUTIONS.dump_json(groups))
    return {"change from each group": report.contributions(groups) or "Nothing was weighed."}


@stage(
    group="tuning",
    kinds=("optuna",),
    per="split",
    deps=(validation_split, side_information),
    settings=("model", "tuning"),
    reads_deps=_tunes,
    version=digest([recipe.version for recipe in RECIPES.values()]),
    config=TuningConfig,
)
def tuned_parameters(step: Step, out: Path, config: TuningConfig) -> Facts:
    """Each model's parameters. The baselines get as much time and as many trials as the FMs."""
    settings, tuning, recipes = step.project.settings, Tuning(), dict(RECIPES)
    budget = settings.tuning.model_copy(update=config.overrides)
    if _tunes(step) and (groups := contributions_of(step)):
        features = [group.group for group in groups if group.kept]
        recipes["itemx"] = replace(ITEMX, defaults={**ITEMX.defaults, "features": features})
    if budget.seconds and _can_validate(step):
        searched = list(recipes.values())
        tuning = tune(searched, validation_of(step), settings.model, budget)
        if step.beside(validation_split).facts[USERS_SAMPLED] < TRUSTED_SHARE:
            with step.project.compute.scratch_folder() as folder:
                whole = whole_validation_of(step, folder)
                tuning = confirmed(tuning, searched, whole, settings.model)
    (out / "tuning.json").write_text(tuning.model_dump_json(), encoding="utf-8")
    facts: Facts = {
        name + where: report.trials(tried, list(RECIPES[name].space))
        for where, trials in (("", tuning.trials), (", on all users", tuning.finals))
        for name, tried in trials.items()
    }
    if tuning.memory_wanted:
        facts[WANTED] = tuning.memory_wanted
    return facts or {"defaults kept": TOO_LITTLE if budget.seconds else "The budget is 0."}


@stage(
    group="tuning",
    kinds=("numba",),
    per="split",
    deps=(validation_split, tuned_parameters),
    settings=("model",),
    version=f"1.{ITEMX.version}",
)
def ranker(step: Step, out: Path, config: StageConfig) -> Facts:
    """The second stage of `served`, learned from validation pairs; fixed weights if too few."""
    learned, settings = Ranker.fixed(), step.project.settings.model
    if _can_validate(step):
        validation = validation_of(step)
        embedding = ITEMX.fit(validation.training, settings, tuning_of(step).best(ITEMX)).similarity
        assert isinstance(embedding, Embedding)
        encoders = learn_encoders(validation.training, embedding, settings)
        embedding = with_audio(validation.training, embedding, encoders)
        learned = learn_ranker(validation, embedding, settings)
    learned.save(out)
    return ranker_facts(learned)


STAGES = (side_information, tuned_parameters, ranker)
