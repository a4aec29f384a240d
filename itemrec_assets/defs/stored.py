"""Reading back what the assets have stored, for `report` and `export`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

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
from itemrec_assets.interactions.queries import copy
from itemrec_assets.models.all_neighbours import all_neighbours
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.project.sql import parquet
from itemrec_assets.publishing import exports
from itemrec_assets.serving.release import read_version
from itemrec_assets.serving.versions import Published

logger = logging.getLogger(__name__)

PUBLISHED = ("itemx", "served")


def stored_comparison(project: Project, split: date | None) -> Comparison | None:
    """None where the project has run, but no split has anything to test on."""
    project.require_log()
    snapshot = Snapshot(project)
    if not split:
        built = [step for step in snapshot.steps(comparison) if step.usable]
        if not built:
            Published(project.published).require_current()
            return None
        latest = latest_split(snapshot)
        split = (latest if latest and latest.usable else built[-1]).start
    return Comparison.read(_built(snapshot, comparison, split).folder)


@contextmanager
def stored_table(
    project: Project, table: str, split: date | None, model: str | None, n: int
) -> Iterator[pl.LazyFrame]:
    """Its rows can be read within the block, while no run replaces the files that hold them."""
    if split or table in ("events", "positives", "pairs"):
        project.require_log()
    model = model or ("itemx" if table == "vectors" else "served")
    published = Published(project.published)  # its versions never change, so they need no lock
    if not split and table == "vectors" and model in PUBLISHED:
        yield exports.published_vectors(published)
    elif not split and table == "neighbours" and model == "served":
        yield exports.published_neighbours(published, n)
    else:
        with project.locked(), project.compute.scratch_folder() as scratch:
            yield _table(Snapshot(project), table, split, model, n, scratch)


def _table(
    snapshot: Snapshot, table: str, split: date | None, model: str, n: int, scratch: Path
) -> pl.LazyFrame:
    match table:
        case "rejects":
            rejects = sources_of(snapshot.project).rejects(limit=None)
            return pl.LazyFrame(rejects, {"file": str, "line": int, "reason": str}, orient="row")
        case "events":
            return _events(snapshot, split, scratch / "events.parquet")
        case "positives":
            step = _built(snapshot, filtered_positives if split else all_positives, split)
            training = training_of(step) if split else all_training(step)
            return training.scan("positives").select("user_id", "track_id", "timestamp")
        case "pairs":
            return _pairs(snapshot, split)
    trained = model_named(model)
    if split:
        return _of_split(_built(snapshot, trained, split), table, model, n)
    if model not in PUBLISHED:
        raise ItemrecError(f"Only itemx and served are published. For {model}, give --split DATE.")
    return _nearest_published(snapshot.project, n)


def _events(snapshot: Snapshot, split: date | None, out: Path) -> pl.LazyFrame:
    """Sorted by DuckDB, which spills what the budget cannot hold."""
    _require_split(snapshot, split)
    periods = [day for day in snapshot.calendar if day < (split or date.max)]
    files = [file for day in periods for file in event_files(_built(snapshot, events, day).folder)]
    with snapshot.project.compute.duckdb() as db:
        copy(db, f"FROM {parquet(files)} ORDER BY ALL NULLS FIRST", out)
    return pl.scan_parquet(out, glob=False)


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


def _nearest_published(project: Project, n: int) -> pl.LazyFrame:
    published = Published(project.published)
    tracks, vectors, _ = read_version(published, published.require_current())
    every = np.ones(len(tracks), bool)
    lists = all_neighbours(Embedding(vectors, every), every, n, project.compute)
    return exports.neighbours_table(tracks["track_id"], lists, n, published.withdrawn())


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
