"""Every stage, upstream first."""

from itemrec_assets.defs import (
    candidate,
    evaluation,
    ingest,
    interactions,
    models,
    publishing,
    tuning,
)

STAGES = (
    *ingest.STAGES,
    *interactions.STAGES,
    *tuning.STAGES,
    *models.STAGES,
    *evaluation.STAGES,
    *candidate.STAGES,
    *publishing.STAGES,
)
