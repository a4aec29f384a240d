"""An asset for each model, trained on the events before a split's cutoff."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from itemrec_assets.defs.interactions import filtered_positives, split_of, test_pairs, training_of
from itemrec_assets.defs.stage import ROWS, Check, Facts, Stage, StageConfig, Step, stage
from itemrec_assets.defs.tuning import ranker, tuned_parameters, tuning_of
from itemrec_assets.defs.window import cooccurrences
from itemrec_assets.evaluation.charts import loss_curve
from itemrec_assets.evaluation.figures import Seeds
from itemrec_assets.evaluation.samples import sample_neighbours, samples_markdown
from itemrec_assets.features.audio.encoder import load_encoders, save_encoders
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.audio.listening import learn_encoders, with_audio
from itemrec_assets.models.ranking.on_demand import OnDemand, served_of, stored_served
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.recipe import Recipe
from itemrec_assets.models.recipes import RECIPES
from itemrec_assets.models.similarity import Embedding, Similarity
from itemrec_assets.project.errors import ItemrecError

FROM_COOCCURRENCES = ("item", "itemc")
FACTORIZATION_MACHINES = (*FROM_COOCCURRENCES, "itemx")


class ModelConfig(StageConfig):
    parameters: dict[str, Any] = Field(
        default={}, description="Values to use in place of the tuned ones."
    )


def model_named(name: str) -> Stage:
    """The last stage that `similarity_of` needs for it."""
    if name not in MODELS:
        raise ItemrecError(f"There is no model {name!r}. There are: {', '.join(MODELS)}.")
    return audio_embedding if name == "itemx" else MODELS[name]


def similarity_of(step: Step, model: str) -> Similarity:
    folder = step.read(MODELS[model])
    if model == "served":
        return stored_served(folder, training_of(step))
    return heard_itemx(step) if model == "itemx" else RECIPES[model].kind.load(folder)


def heard_itemx(step: Step) -> Embedding:
    """With the tracks that only their audio can place."""
    encoders = load_encoders(step.read(audio_embedding))
    return with_audio(training_of(step), Embedding.load(step.read(MODELS["itemx"])), encoders)


def parameters_of(step: Step, model: str) -> dict[str, Any]:
    return dict(json.loads((step.read(MODELS[model]) / "parameters.json").read_bytes()))


def vectors_are_finite(step: Step) -> str | None:
    """No vector holds a NaN or an infinity."""
    faulty = Embedding.load(step.folder).count_not_finite()
    return f"{faulty:,} vectors are not finite." if faulty else None


def _facts(name: str, similarity: Similarity, training: Training) -> Facts:
    samples = samples_markdown(sample_neighbours({name: similarity}, training))
    return {ROWS: int(similarity.known.sum()), "sample neighbours": samples}


def _stage_of(recipe: Recipe) -> Stage:
    counted, ours = recipe.name in FROM_COOCCURRENCES, recipe.name in FACTORIZATION_MACHINES

    def build(step: Step, out: Path, config: ModelConfig) -> Facts:
        if unknown := config.parameters.keys() - recipe.defaults.keys():
            known = ", ".join(recipe.defaults) or "none"
            raise ItemrecError(f"{recipe.name} has no parameter {min(unknown)}. It has: {known}.")
        tuned = tuning_of(step).best(recipe) if recipe.space else {}
        parameters = tuned | config.parameters
        training = training_of(step, step.read(cooccurrences) if counted else None)
        similarity, losses = recipe.fit(training, step.project.settings.model, parameters)
        similarity.save(out)
        (out / "parameters.json").write_text(json.dumps(parameters))
        facts = {"parameters": parameters, **_facts(recipe.name, similarity, training)}
        return facts | ({"loss curve": loss_curve(losses)} if losses else {})

    return Stage(
        recipe.name,
        recipe.description,
        build,
        group="models" if ours else "baselines",
        kinds=("numba",) if ours else ("implicit",) if recipe.name == "impl" else ("scipy",),
        per="split",
        deps=(
            filtered_positives,
            *([cooccurrences] if counted else []),
            *([tuned_parameters] if recipe.space else []),
        ),
        settings=("model",) if recipe.kind is Embedding else (),
        version=recipe.version,
        config=ModelConfig,
        checks=(Check("finite_vectors", vectors_are_finite),) if recipe.kind is Embedding else (),
    )


MODELS = {name: _stage_of(recipe) for name, recipe in RECIPES.items()}


@stage(
    group="audio",
    kinds=("numpy",),
    per="split",
    deps=(filtered_positives, MODELS["itemx"]),
    settings=("model",),
)
def audio_embedding(step: Step, out: Path, config: StageConfig) -> Facts:
    """The network from audio features into the space of itemx, with the tags in that space too."""
    itemx = Embedding.load(step.read(MODELS["itemx"]))
    encoders = learn_encoders(training_of(step), itemx, step.project.settings.model)
    save_encoders(encoders, out)
    return {f"tags learned from {source}": len(e.tags) for source, e in encoders.items()}


@stage(
    group="models",
    kinds=("numba",),
    per="split",
    deps=(filtered_positives, MODELS["itemx"], audio_embedding, ranker),
    after=(test_pairs,),
    version="3",
)
def served(step: Step, out: Path, config: StageConfig) -> Facts:
    """The lists that users get: cheap candidates, put in order by the ranker."""
    training, embedding = training_of(step), heard_itemx(step)
    similarity = served_of(training, embedding, Ranker.load(step.read(ranker)))
    pairs = step.beside(test_pairs)
    if isinstance(similarity, OnDemand) and pairs.usable and not pairs.stale:
        seeds = Seeds.of(split_of(step))  # they change no list, only which are made ahead
        similarity.ranked(np.union1d(seeds.warm, seeds.all))
    facts = _facts("served", similarity, training)
    similarity.save(out)
    return facts


MODELS["served"] = served
STAGES = (*(MODELS[name] for name in RECIPES), audio_embedding, served)
