"""What a published version says of itself."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from itemrec_assets.evaluation.comparison import Comparison
from itemrec_assets.publishing.candidate import Lessons


class Data(BaseModel):
    first_event: datetime
    last_event: datetime
    events: int
    positives: int
    warm_tracks: int


class Manifest(BaseModel):
    synthetic: bool
    data: Data
    settings: dict[str, Any]
    lessons: Lessons
    replaced: str | None
    """The version that was in service before it."""
    resumed_from: str | None
    """The version that gave it a warm start."""
    comparison: Comparison | None
    """The figures of the latest split, from models that had not seen its test period."""
    trend: list[dict[str, Any]]
    """The headline figures of each split that had been compared."""
    gate: list[str] = []
    overlap: float | None = None
    """The share of the previous version's top-20 entries that it keeps."""
    built_from: str
    """A digest of the assets that it was made of."""
