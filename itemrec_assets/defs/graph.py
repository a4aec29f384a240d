"""Every stage, upstream first."""

from itemrec_assets.defs import (
    audio,
    audio_report,
    candidate,
    evaluation,
    features,
    ingest,
    interactions,
    library,
    models,
    publishing,
    tuning,
    window,
)
from itemrec_assets.defs.stage import Stage
from itemrec_assets.project.layout import Project

STAGES = (
    *ingest.STAGES,
    *audio.STAGES,
    *features.STAGES,
    *interactions.STAGES,
    *window.STAGES,
    *tuning.STAGES,
    *models.STAGES,
    *audio_report.STAGES,
    *evaluation.STAGES,
    *candidate.STAGES,
    *publishing.STAGES,
)
LIBRARY = (ingest.source_files, ingest.catalogue, *audio.STAGES, *features.STAGES, *library.STAGES)


def stages_of(project: Project) -> tuple[Stage, ...]:
    return STAGES if project.has_log else LIBRARY
