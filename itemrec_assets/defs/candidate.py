"""Assets from all the events to a model that could be published."""

import logging
from pathlib import Path

from pydantic import Field

from itemrec_assets.defs.evaluation import latest_split
from itemrec_assets.defs.features import track_features
from itemrec_assets.defs.ingest import events, forgotten_version
from itemrec_assets.defs.interactions import (
    FILTER_SETTINGS,
    MERGE_SETTINGS,
    funnel_facts,
    history_start,
    log_of,
    split_of,
    test_pairs,
)
from itemrec_assets.defs.models import (
    MODELS,
    audio_embedding,
    heard_itemx,
    parameters_of,
)
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.defs.tuning import ranker_facts, tuned_parameters
from itemrec_assets.evaluation.samples import sample_neighbours, samples_markdown
from itemrec_assets.interactions.filters import POSITIVES
from itemrec_assets.interactions.splits import write_split
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.itemx import ITEMX, groups_of
from itemrec_assets.models.ranking.ranker import Ranker, learn_ranker
from itemrec_assets.models.ranking.served import Served
from itemrec_assets.publishing.candidate import Lessons, Method
from itemrec_assets.serving.versions import Published

logger = logging.getLogger(__name__)

METHOD = "method"  # the folder, in a candidate and in a version, that the next refresh starts from
RESUMED_FROM = "resumed from"
BASIS_SETTINGS = (
    "positives",
    "window",
    "model",
    "tuning",
    "catalogue",
    "knowledge",
    "refresh.history_days",
)


class CandidateConfig(StageConfig):
    retune: bool = Field(
        default=False, description="Train afresh, with what the latest split teaches."
    )


def all_training(step: Step) -> Training:
    return Training(step.read(all_positives), step.project.settings.window, step.project.compute)


@stage(
    group="publishing",
    kinds=("duckdb", "parquet"),
    deps=(events, track_features),
    settings=MERGE_SETTINGS + FILTER_SETTINGS,
    columns=POSITIVES,
)
def all_positives(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per positive in the whole log, merged and filtered as a split's are."""
    project, since = step.project, history_start(step)
    funnel = write_split(log_of(step), project.settings, out, project.compute, since=since)
    return {"listens": funnel[0].rows, **funnel_facts(funnel)}


def _teacher(step: Step) -> Step | None:
    """The latest split's `itemx` and audio network, if they are up to date."""
    split = latest_split(step.snapshot)
    model = split.beside(audio_embedding) if split else None
    return model if model and model.usable and not model.stale else None


def _basis(step: Step, training: Training) -> dict[str, str]:
    return {
        "the code": step.stage.version,
        "the side information": " ".join(groups_of(training)),
        **dict(step.setting_versions),
        **forgotten_version(step),
    }


def _tuning_version(step: Step) -> dict[str, str]:
    stamp = teacher.beside(tuned_parameters).stamp if (teacher := _teacher(step)) else None
    return {"the latest split's tuning": stamp.version if stamp else "", **forgotten_version(step)}


def _method(step: Step, training: Training, retune: bool) -> tuple[Method, Facts]:
    """Resumes the published model where its lessons still hold, and learns anew otherwise."""
    settings, teacher = step.project.settings, _teacher(step)
    lessons = Lessons(
        parameters=parameters_of(teacher, "itemx") if teacher else dict(ITEMX.defaults),
        split=teacher.start if teacher else None,
        basis=_basis(step, training),
        listens=step.beside(all_positives).facts["listens"],
    )
    published = Published(step.project.published)
    reason: str | None = "a retune was asked for" if retune else "nothing is published"
    if (current := published.current()) and published.manifest(current)["lessons"] and not retune:
        start = published.path(current) / METHOD
        resumed = Method.read(start, settings.model, start)
        if not (reason := resumed.lessons.outdated_by(lessons, settings.refresh.retune_days)):
            return resumed, {RESUMED_FROM: current}
    logger.info("The candidate starts from nothing, because %s", reason)
    ranker = Ranker.fixed()
    if teacher:
        ranker = learn_ranker(split_of(teacher), heard_itemx(teacher), settings.model)
    return Method(settings.model, lessons, ranker, None), {"trained afresh because": reason}


@stage(
    group="publishing",
    kinds=("numba",),
    deps=(all_positives,),
    after=(tuned_parameters, MODELS["itemx"], audio_embedding, test_pairs),
    watch=_tuning_version,
    settings=BASIS_SETTINGS,
    version=f"{MODELS['served'].version}.{ITEMX.version}",
    config=CandidateConfig,
)
def candidate_model(step: Step, out: Path, config: CandidateConfig) -> Facts:
    """Vectors and lists for every track, from all events and what the latest split teaches."""
    training = all_training(step)
    method, facts = _method(step, training, config.retune)
    (out / METHOD).mkdir()
    embedding, lists = method.train(training, keep=out / METHOD)
    model = Served(lists, embedding, embedding.known)
    model.save(out)
    samples = samples_markdown(sample_neighbours({"served": model}, training))
    return {
        ROWS: len(training),
        **facts,
        **ranker_facts(method.ranker),
        "sample neighbours": samples,
    }


STAGES = (all_positives, candidate_model)
