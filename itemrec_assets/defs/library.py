"""The model of a music folder that no log covers, which goes by sound alone."""

import logging
from dataclasses import replace
from pathlib import Path

import polars as pl

from itemrec_assets.defs.features import knowledge_graph, track_features
from itemrec_assets.defs.interactions import tracks_of
from itemrec_assets.defs.publishing import exports
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.publishing.library import publish_library
from itemrec_assets.serving.versions import Published

logger = logging.getLogger(__name__)


@stage(
    group="publishing",
    kinds=("numpy", "tantivy"),
    deps=(track_features, knowledge_graph),
    settings=("model",),
    waiting=lambda step: (
        [] if Published(step.project.published).current() else ["nothing is published"]
    ),
)
def library_model(step: Step, out: Path, config: StageConfig) -> Facts:
    """Vectors and lists from the tracks' sound, taught by their artists, albums and tags."""
    tracks = pl.read_parquet(tracks_of(step), glob=False)
    version, count = publish_library(tracks, step.read(knowledge_graph), step.project)
    logger.info("Published %s, by sound alone: there is no log", version)
    (out / "version").write_text(version)
    return {ROWS: count, "version": version}


STAGES = (library_model, replace(exports, deps=(library_model,)))
