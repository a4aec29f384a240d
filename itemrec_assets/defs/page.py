"""Assets that only the page of `itemrec serve` reads."""

import shutil
from pathlib import Path

from itemrec_assets.defs.candidate import RESUMED_FROM, all_positives, all_training, candidate_model
from itemrec_assets.defs.evaluation import latest_split
from itemrec_assets.defs.interactions import training_of
from itemrec_assets.defs.models import MODELS
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.stamps import STAMP
from itemrec_assets.publishing.exhibits import write_map, write_rival, write_together
from itemrec_assets.publishing.renumbering import rows_in
from itemrec_assets.serving.explore.exhibits import MAP, RIVALS, TOGETHER, Exhibits, Map, new_part
from itemrec_assets.serving.versions import Published


@stage(group="publishing", kinds=("numpy",), deps=(all_positives, candidate_model))
def catalogue_map(step: Step, out: Path, config: StageConfig) -> Facts:
    """A place in the plane for each of the most listened tracks, near its neighbours."""
    published = Published(step.project.published)
    start, before = step.beside(candidate_model).facts.get(RESUMED_FROM), None
    if start in published.versions() and not config.rebuild:
        before = Exhibits(published.path(start)).map
    vectors = Embedding.load(step.read(candidate_model)).vectors
    kept = write_map(out, all_training(step).tracks, vectors, step.project.compute, before)
    return {ROWS: len(Map(out).tracks), "places kept from": start if kept else None}


@stage(group="publishing", kinds=("polars",), deps=(all_positives,))
def heard_together(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per pair of tracks that several listeners heard close together, as a reason."""
    return {ROWS: write_together(out, all_training(step))}


def add_exhibits(step: Step, training: Training, version: Path) -> None:
    """Fills the page's part of a version that is being written."""
    for name, asset in ((MAP, catalogue_map), (TOGETHER, heard_together)):
        part, no_stamp = new_part(version, name), shutil.ignore_patterns(STAMP)
        shutil.copytree(step.read(asset), part, ignore=no_stamp, dirs_exist_ok=True)
    if (split := latest_split(step.snapshot)) and split.usable and not split.stale:
        then = training_of(split)
        numbers = rows_in(training.tracks, then.tracks)[:-1]
        for name in RIVALS:
            if (model := split.beside(MODELS[name])).usable:
                write_rival(new_part(version, name), Embedding.load(model.folder), then, numbers)
