"""Reading back what the assets have stored, for `report` and `export`."""

import logging
from datetime import date

import numpy as np
import polars as pl

from itemrec_assets.defs.candidate import all_positives, all_training
from itemrec_assets.defs.evaluation import comparison, latest_split
from itemrec_assets.defs.ingest import events, sources_of
from itemrec_assets.defs.interactions import filtered_positives, training_of
from itemrec_assets.defs.models import model_named, similarity_of
from itemrec_assets.defs.stage import Snapshot, Stage, Step
from itemrec_assets.defs.window import cooccurrences
from itemrec_assets.evaluation.comparison import Comparison
from itemrec_assets.ingest.events import event_files
from itemrec_assets.models.all_neighbours import all_neighbours
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.publishing import exports
from itemrec_assets.serving.release import read_version
from itemrec_assets.serving.versions import Published

logger = logging.getLogger(__name__)


def stored_comparison(project: Project, split: date | None) -> Comparison | None:
    """None where the project has run, but no split has anything to test on."""
    _require_log(project)
    snapshot = Snapshot(project)
    if not split:
        built = [step for step in snapshot.steps(comparison) if step.usable]
        if not built:
            Published(project.published).require_current()
            return None
        latest = latest_split(snapshot)
        split = (latest if latest and latest.usable else built[-1]).start
    return Comparison.read(_built(snapshot, comparison, split).folder)


def stored_table(
    project: Project, table: str, split: date | None, model: str | None, n: int
) -> pl.LazyFrame:
    if split or table in ("events", "positives", "pairs"):
        _require_log(project)
    snapshot = Snapshot(project)
    match table:
        case "rejects":
            rejects = sources_of(project).rejects(limit=None)
            return pl.LazyFrame(rejects, {"file": str, "line": int, "reason": str}, orient="row")
        case "events":
            periods = [day for day in snapshot.calendar if day < (split or date.max)]
            folders = [_built(snapshot, events, day).folder for day in periods]
            files = [file for folder in folders for file in event_files(folder)]
            _require_split(snapshot, split)
            return pl.scan_parquet(files, glob=False).sort(pl.all())
        case "positives":
            step = _built(snapshot, filtered_positives if split else all_positives, split)
            training = training_of(step) if split else all_training(step)
            return training.scan("positives").select("user_id", "track_id", "timestamp")
        case "pairs":
            return _pairs(snapshot, split)
    model = model or ("itemx" if table == "vectors" else "served")
    trained = model_named(model)
    if split:
        return _of_split(_built(snapshot, trained, split), table, model, n)
    return _of_published(project, table, model, n)


def _pairs(snapshot: Snapshot, split: date | None) -> pl.LazyFrame:
    if split:
        step = _built(snapshot, cooccurrences, split)
        training = training_of(step, step.folder)
    else:
        training = all_training(_built(snapshot, all_positives, None))
    return exports.pairs_table(training.cooccurrences, training.tracks["track_id"])


def _of_split(step: Step, table: str, model: str, n: int) -> pl.LazyFrame:
    training, similarity = training_of(step), similarity_of(step, model)
    ids = training.tracks["track_id"]
    if table == "neighbours":
        lists = all_neighbours(similarity, training.played, n, training.compute)
        return exports.neighbours_table(ids, lists, n)
    embedding = getattr(similarity, "embedding", similarity)
    if not isinstance(embedding, Embedding):
        raise ItemrecError(f"{model} has no vectors. Export its neighbours instead.")
    return exports.vectors_table(ids, embedding.vectors, embedding.known)


def _of_published(project: Project, table: str, model: str, n: int) -> pl.LazyFrame:
    published = Published(project.published)
    if model not in ("itemx", "served"):
        raise ItemrecError(f"Only itemx and served are published. For {model}, give --split DATE.")
    if table == "vectors":
        return exports.published_vectors(published)
    if model == "served":
        return exports.published_neighbours(published, n)
    tracks, vectors, _ = read_version(published, published.require_current())
    every = np.ones(len(tracks), bool)
    lists = all_neighbours(Embedding(vectors, every), every, n, project.compute)
    return exports.neighbours_table(tracks["track_id"], lists, n, published.withdrawn())


def _require_log(project: Project) -> None:
    if not project.settings.events:
        raise ItemrecError("That needs a log, and there is none. Add an [[events]] table.")


def _require_split(snapshot: Snapshot, split: date | None) -> None:
    if split:
        snapshot.cutoffs_between(split, split)


def _built(snapshot: Snapshot, stage: Stage, partition: date | None) -> Step:
    """Refuses a step whose upstream has been rebuilt since: their tracks' numbers may differ."""
    split = partition if stage.per == "split" else None
    _require_split(snapshot, split)
    step = snapshot.step(stage, partition)
    advice = f"Use `itemrec run{f' --split {split}' if split else ''}`."
    if not step.stamp:
        raise ItemrecError(f"{step} has not been built. {advice}")
    if step.stamp.skipped:
        raise ItemrecError(f"{step} was skipped. {step.stamp.skipped}")
    if stage is not comparison and any(
        step.stamp.inputs.get(str(s)) != step.inputs[str(s)]
        for s in step.needs
        if s.stage is filtered_positives
    ):
        raise ItemrecError(f"{step} is older than the positives that it came from. {advice}")
    if step.stale:
        logger.warning("%s is out of date. %s", step, advice)
    return step
