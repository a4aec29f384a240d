"""What is fresh, what is stale, and why."""

from datetime import UTC, datetime, timedelta
from itertools import groupby

from itemrec_assets.defs.evaluation import comparison
from itemrec_assets.defs.graph import stages_of
from itemrec_assets.defs.ingest import source_files
from itemrec_assets.defs.publishing import published_model, refusal
from itemrec_assets.defs.stage import Snapshot, Step
from itemrec_assets.ingest.sources import Sources
from itemrec_assets.project.layout import Project
from itemrec_assets.project.markdown import table
from itemrec_assets.serving.versions import Published

REASONS_SHOWN = 3
NOT_BUILT = "not built"


def status(project: Project) -> str:
    snapshot, rows = Snapshot(project), []
    for stage in stages_of(project):
        for (state, why), run in groupby(snapshot.steps(stage), _state):
            if state == NOT_BUILT and stage.per == "split" and stage is not comparison:
                continue  # the comparison's row speaks for all that such a split lacks
            first, *rest = (step.partition for step in run)
            rows.append([stage.name, f"{first} to {rest[-1]}" if rest else first, state, why])
    lines = [f"In service: {Published(project.published).current() or 'nothing'}"]
    if (sources := Sources.open(project.source_cache)) and sources.last:
        days = (datetime.now(UTC) - sources.last) / timedelta(days=1)
        lines.append(f"Newest event: {sources.last:%Y-%m-%d %H:%M} UTC, {days:,.1f} days ago")
    return "\n".join([*lines, "", table(["asset", "partitions", "state", "why"], rows)])


def _state(step: Step) -> tuple[str, str]:
    if step.stage is published_model and (faults := refusal(step)):
        return "held back", faults
    if not step.stamp:
        return NOT_BUILT, "itemrec run --all builds it" if step.stage is comparison else ""
    if step.stale:
        reasons = step.changes or [f"{other} is stale" for other in step.needs if other.stale]
        more = [f"{len(reasons) - REASONS_SHOWN} more"] if len(reasons) > REASONS_SHOWN else []
        return "stale", "; ".join(reasons[:REASONS_SHOWN] + more)
    if step.overridden:
        return "stale", f"built with the run config {step.stamp.overrides}"
    if step.beside(source_files).stale:
        return "waiting", "source_files is stale, and may change it"
    if step.stamp.skipped:
        return "skipped", step.stamp.skipped.partition("\n")[0]
    return "fresh", ""
