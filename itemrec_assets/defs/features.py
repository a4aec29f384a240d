"""Assets that add to what the catalogue says of each track."""

from pathlib import Path

import polars as pl

from itemrec_assets.defs.audio import audio_tracks, catalogue_of
from itemrec_assets.defs.ingest import CATALOGUE_FILE, catalogue
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.knowledge.build import build_graph
from itemrec_assets.knowledge.facts import track_facts
from itemrec_assets.knowledge.graph import Graph
from itemrec_assets.knowledge.sources import graph_inputs_version
from itemrec_assets.project.markdown import table
from itemrec_assets.project.tables import CATALOGUE, FEATURE_PREFIX

NAMES_SHOWN = 20
FACTS = f"{FEATURE_PREFIX}graph facts"


def _knowledge_version(step: Step) -> dict[str, str]:
    return {
        "a knowledge file": graph_inputs_version(step.project.settings.knowledge, step.project.root)
    }


@stage(
    group="features",
    kinds=("polars", "parquet"),
    deps=(catalogue, audio_tracks),
    watch=_knowledge_version,
    settings=("knowledge",),
)
def knowledge_graph(step: Step, out: Path, config: StageConfig) -> Facts:
    """Entities and typed relations from the catalogue and the knowledge files, linked together."""
    project, tracks = step.project, catalogue_of(step)
    facts: Facts = dict(
        build_graph(tracks, project.settings.knowledge, project.root, out, project.compute)
    )
    if len(unsettled := Graph.read(out).unsettled.head(NAMES_SHOWN)):
        facts["unsettled names"] = table(unsettled.columns, unsettled.rows())
    return facts


@stage(
    group="features",
    kinds=("polars", "parquet"),
    deps=(catalogue, audio_tracks, knowledge_graph),
    columns=CATALOGUE,
)
def track_features(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per track: the catalogue's columns, and the graph's facts as one more feature."""
    tracks = pl.read_parquet(catalogue_of(step), glob=False)
    if len(facts := track_facts(step.read(knowledge_graph))):
        tracks = tracks.join(
            facts.rename({"facts": FACTS}), "track_id", "left", maintain_order="left"
        )
        tracks = tracks.with_columns(pl.col(FACTS).fill_null([]))
    tracks.write_parquet(out / CATALOGUE_FILE)
    return {ROWS: len(tracks), "tracks with facts": len(facts)}


STAGES = (knowledge_graph, track_features)
