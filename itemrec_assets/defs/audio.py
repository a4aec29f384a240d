"""Assets from the music folder to the catalogue's audio features."""

import logging
from pathlib import Path

import polars as pl

from itemrec_assets.defs.ingest import CATALOGUE_FILE, catalogue
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.features.audio.extraction import extract, list_files
from itemrec_assets.features.audio.matching import with_audio_files
from itemrec_assets.features.audio.pooling import VERSION
from itemrec_assets.ingest.parts import locate
from itemrec_assets.project.layout import Project
from itemrec_assets.project.markdown import table
from itemrec_assets.project.stamps import digest
from itemrec_assets.project.tables import AUDIO, CATALOGUE

logger = logging.getLogger(__name__)

FILES, LEFT_OUT = "files.parquet", "left-out.json"
FAULTS_LOGGED, FAULTS_SHOWN = 5, 50


def music_folder(project: Project) -> Path | None:
    folder = project.settings.audio.folder
    return locate(folder, project.root) if folder else None


def catalogue_of(step: Step) -> Path:
    """The catalogue's table, with the music folder's tracks if there is one."""
    return step.read(audio_tracks if music_folder(step.project) else catalogue) / CATALOGUE_FILE


def music_version(project: Project) -> str:
    folder = music_folder(project)
    return digest(list_files(folder)) if folder else ""


@stage(
    group="audio",
    kinds=("scipy", "parquet"),
    watch=lambda step: {"the music folder": music_version(step.project)},
    version=VERSION,
)
def audio_features(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per audio file: its tags, and its MFCC, contrast, chroma, tempo and loudness."""
    project = step.project
    if not (folder := music_folder(project)):
        return {ROWS: 0}
    files, decoded = extract(folder, project.warehouse / "audio_cache", project.compute)
    files.write_parquet(out / FILES)
    facts: Facts = {ROWS: len(files), "decoded now": decoded}
    if len(faults := files.select("file", "fault").drop_nulls()):
        faults.write_json(out / LEFT_OUT)
        for file, fault in faults.head(FAULTS_LOGGED).rows():
            logger.warning("%r %s.", file, fault)
        logger.warning("Audio files left out: %d. See %s", len(faults), step.folder / LEFT_OUT)
        facts["left out"] = table(faults.columns, faults.head(FAULTS_SHOWN).rows())
    return facts


@stage(
    group="audio",
    kinds=("polars", "parquet"),
    deps=(catalogue, audio_features),
    watch=lambda step: {"the music folder's place": str(music_folder(step.project))},
    columns=CATALOGUE + AUDIO,
)
def audio_tracks(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per track, with its file, matched by id or by tags. Other files are new tracks."""
    if not (folder := music_folder(step.project)):
        return {ROWS: 0}
    tracks, counts = with_audio_files(
        pl.read_parquet(step.read(catalogue) / CATALOGUE_FILE, glob=False),
        pl.read_parquet(step.read(audio_features) / FILES, glob=False),
        folder,
    )
    tracks.write_parquet(out / CATALOGUE_FILE)
    logger.info("Audio files: %s", ", ".join(f"{n:,} {label}" for label, n in counts.items()))
    return {ROWS: len(tracks), **counts}


STAGES = (audio_features, audio_tracks)
