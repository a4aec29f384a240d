"""Assets from the user's files to canonical events and a catalogue."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from itemrec_assets.defs.stage import CONTENTS, ROWS, Check, Facts, StageConfig, Step, stage
from itemrec_assets.ingest.catalogue import catalogue_version, write_catalogue
from itemrec_assets.ingest.events import write_events
from itemrec_assets.ingest.sources import Sources, pending, read_sources, stamps_of
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.project.markdown import table
from itemrec_assets.project.periods import shift
from itemrec_assets.project.rows import count_rows
from itemrec_assets.project.stamps import digest
from itemrec_assets.project.tables import CATALOGUE, EVENTS

CATALOGUE_FILE = "catalogue.parquet"
FILES_SHOWN = 50
FORGOTTEN = "the list of forgotten users"


def sources_of(project: Project) -> Sources:
    if not (sources := Sources.open(project.source_cache)):
        raise ItemrecError("The logs have not been read yet. Materialize source_files first.")
    return sources


def unread_files(project: Project) -> list[str]:
    return pending(project.settings, project.root, project.source_cache)


def forgotten_version(step: Step) -> dict[str, str]:
    return {FORGOTTEN: digest(sorted(step.project.forgotten))}


def _tracks_file_version(step: Step) -> dict[str, str]:
    """A log that names its tracks is matched against the catalogue as it is read."""
    project = step.project
    given = project.settings.catalogue
    return {"the catalogue": digest([given, stamps_of(given.tracks, project.root)])}


def newest_event_is_recent(step: Step) -> str | None:
    """In a project that refreshes unattended, events are still arriving."""
    refresh, last = step.project.settings.refresh, sources_of(step.project).steady_last
    if last and (refresh.schedule or refresh.on_new_files):
        hours = (datetime.now(UTC) - last) / timedelta(hours=1)
        if hours > refresh.stale_after_hours:
            return f"The newest event is {hours:,.0f} hours old; see refresh.stale_after_hours."
    return None


@stage(
    group="ingest",
    kinds=("duckdb",),
    settings=("events", "ingest"),
    watch=lambda step: forgotten_version(step) | _tracks_file_version(step),
    waiting=lambda step: [f"{path} is new, changed or gone" for path in unread_files(step.project)],
    checks=(Check("fresh", newest_event_is_recent, blocking=False),),
)
def source_files(step: Step, out: Path, config: StageConfig) -> Facts:
    """The logs, each read once into canonical Parquet, and the rows that could not be read."""
    project = step.project
    sources = read_sources(
        project.settings, project.root, project.source_cache, project.compute, project.forgotten
    )
    (out / "version").write_text(sources.version)
    files = [
        (f.path, f.format, f.rows, f.rejected, sum(f.left_out.values()), f.fresh)
        for f in sorted(sources.files, key=lambda file: not file.fresh)[:FILES_SHOWN]
    ]
    facts = {
        ROWS: sum(file.rows for file in sources.files),
        "rejected rows": sum(file.rejected for file in sources.files),
        "files": table(["file", "format", "rows", "rejected", "left out", "read now"], files),
    }
    if sources.last:
        facts["newest event"] = f"{sources.last:%Y-%m-%d %H:%M} UTC"
        facts["its age in hours"] = round((datetime.now(UTC) - sources.last) / timedelta(hours=1))
    if rejects := sources.rejects():
        facts["first rejects"] = table(["file", "line", "reason"], rejects)
    return facts


def _period(step: Step) -> tuple[date, date]:
    return step.start, shift(step.start, step.project.settings.splits.period, 1)


def _period_version(step: Step) -> dict[str, str]:
    sources = Sources.open(step.project.source_cache)
    return {"the log in this period": sources.period_version(*_period(step)) if sources else ""}


def _catalogue_version(step: Step) -> dict[str, str]:
    project = step.project
    sources = Sources.open(project.source_cache)
    version = catalogue_version(sources, project.settings, project.root) if sources else ""
    return {"the tracks in the files": version}


@stage(
    group="ingest",
    kinds=("duckdb", "parquet"),
    per="period",
    after=(source_files,),
    watch=_period_version,
    settings=("splits.period",),
    columns=EVENTS,
)
def events(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per event of one period, from all the logs, with each duplicate once."""
    sources, compute = sources_of(step.project), step.project.compute
    rows, version = write_events(sources, *_period(step), out, compute)
    return {ROWS: rows, CONTENTS: version}


@stage(
    group="ingest",
    kinds=("duckdb", "parquet"),
    after=(source_files,),
    watch=_catalogue_version,
    columns=CATALOGUE,
)
def catalogue(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per track in the catalogue or in a log, with its tags and descriptors."""
    project, file = step.project, out / CATALOGUE_FILE
    counts = write_catalogue(
        sources_of(project), project.settings, project.root, file, project.compute
    )
    return {ROWS: count_rows([file]), **counts}


STAGES = (source_files, events, catalogue)
