"""Whether a whole run can fit in memory, which is known as soon as the files are read."""

from itemrec_assets.models.itemx import memory_to_fit
from itemrec_assets.models.ranking.memory import memory_to_rank
from itemrec_assets.project.layout import Project
from itemrec_assets.serving.release import memory_to_publish


def require_capacity(project: Project, tracks: int, events: int) -> None:
    """A baseline that does not fit is only skipped. These steps cannot be done without."""
    size = tracks, project.settings.model.factors
    steps = memory_to_fit(*size, events), memory_to_rank(*size, events), memory_to_publish(*size)
    project.compute.require(f"A model of {tracks:,} tracks and {size[1]} factors", max(steps))
