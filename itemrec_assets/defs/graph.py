"""Every stage, upstream first."""

from itemrec_assets.defs import (
    candidate,
    evaluation,
    features,
    ingest,
    interactions,
    models,
    publishing,
    tuning,
)

STAGES = (
    *ingest.STAGES,
    *features.STAGES,
    *interactions.STAGES,
    *tuning.STAGES,
    *models.STAGES,
    *evaluation.STAGES,
    *candidate.STAGES,
    *publishing.STAGES,
)
