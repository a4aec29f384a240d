"""Making a project: scans the user's files, and chooses the settings that suit them."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from itemrec_assets.features.audio.extraction import list_files
from itemrec_assets.ingest.catalogue import write_catalogue
from itemrec_assets.ingest.events import event_files, write_events
from itemrec_assets.ingest.parts import locate, place_of
from itemrec_assets.ingest.recognise import recognise_catalogue, recognise_events, remarks
from itemrec_assets.ingest.sources import Sources, Summary, read_sources
from itemrec_assets.interactions.positives import Log
from itemrec_assets.interactions.thresholds import choose_thresholds
from itemrec_assets.knowledge.sources import graph_inputs_version
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.extras import require_extra
from itemrec_assets.project.layout import Project
from itemrec_assets.project.periods import Calendar, choose_unit
from itemrec_assets.project.settings import PositiveSettings, Settings
from itemrec_assets.project.toml import FILE, merged, validated, write_settings

LARGE_EVENTS, LARGE_USERS = 3_000_000, 5000  # such a log suits the paper's filters


class Found(NamedTuple):
    sources: Sources
    summary: Summary
    remarks: list[str]
    """What was chosen for the user, in sentences."""


def make_project(root: Path, logs: Sequence[str], chosen: Mapping[str, Any]) -> Found:
    """`chosen` holds the user's own settings, which win. Nothing is written over."""
    root, chosen = _new_folder(root), dict(chosen)
    overrides = chosen.pop("events", {})
    if not isinstance(overrides, Mapping):
        raise ItemrecError("--set events=...: name the logs with --events.")

    def project_with(found: Mapping[str, Any]) -> Project:
        return Project(root, validated(Settings, merged(found, chosen), "--set"))

    found: dict[str, Any] = {"splits": {"start": date.min, "end": date.min}}
    catalogue = recognise_catalogue(project_with(found).settings.catalogue, root)
    chosen["catalogue"] = catalogue.model_dump()
    found["events"] = recognise_events(logs, root, overrides)
    project = project_with(found)
    music = _look_over(project)
    with project.locked():
        sources = read_sources(
            project.settings, root, project.source_cache, project.compute, project.forgotten
        )
        if not sources.first or not sources.last:
            raise ItemrecError(f"There are no events in {', '.join(logs)}.")
        first, last = sources.first.date(), sources.last.date()
        found["splits"] = {"start": first, "end": last, "period": choose_unit(first, last)}
        summary = sources.summary(project.compute)
        found["positives"] = _thresholds(
            project, sources, summary, chosen.get("positives", {})
        ).model_dump()
    project = project_with(found)
    write_settings(project.settings, root / FILE)
    assumed = remarks(project.settings.events, has_plays="play" in summary.kinds)
    return Found(sources, summary, [*assumed, *_remarks(project.settings, chosen), *music])


def make_library(root: Path, chosen: Mapping[str, Any]) -> list[str]:
    """A project of a music folder and no log. Returns remarks."""
    root, today = _new_folder(root), datetime.now(UTC).date()
    given = merged({"splits": {"start": today, "end": today}}, chosen)
    settings = validated(Settings, given, "--set")
    catalogue = recognise_catalogue(settings.catalogue, root)
    project = Project(root, settings.model_copy(update={"catalogue": catalogue}))
    music = _look_over(project)
    write_settings(project.settings, root / FILE)
    return [*music, "There is no log, so tracks will be alike by their sound."]


def _new_folder(root: Path) -> Path:
    if (root / FILE).exists():
        raise ItemrecError(f"{root / FILE} exists already. Edit it, or name another folder.")
    root.mkdir(parents=True, exist_ok=True)
    return root.resolve()


def _look_over(project: Project) -> list[str]:
    """Refuses knowledge or music that is not there, and counts the music."""
    refresh = project.settings.refresh
    for export in filter(None, (refresh.export_neighbours, refresh.export_vectors)):
        place_of(export, project.root)  # refuses an address with a password, before it is saved
    graph_inputs_version(project.settings.knowledge, project.root)
    if not (folder := project.settings.audio.folder):
        return []
    require_extra("audio")
    return [f"Audio files: {len(list_files(locate(folder, project.root))):,}"]


def _thresholds(
    project: Project, sources: Sources, summary: Summary, fixed: Mapping[str, Any]
) -> PositiveSettings:
    """Also tries the catalogue, so that a fault in it shows now and not at the first run."""
    assert sources.first and sources.last
    compute = project.compute
    with compute.scratch_folder() as scratch:
        events, catalogue = scratch / "events", scratch / "catalogue.parquet"
        write_catalogue(sources, project.settings, project.root, catalogue, compute)
        if summary.rows >= LARGE_EVENTS and summary.users >= LARGE_USERS:
            return project.settings.positives
        write_events(
            sources, sources.first.date(), sources.last.date() + timedelta(1), events, compute
        )
        return choose_thresholds(Log(event_files(events), [], catalogue), fixed, compute)


def _remarks(settings: Settings, chosen: Mapping[str, Any]) -> list[str]:
    splits = settings.splits
    cutoffs = Calendar.covering(splits.start, splits.end, splits.period).cutoffs
    words = [
        f"Splits: {len(cutoffs)}, one each {splits.period}."
        if cutoffs
        else "The log is too short to split, so a model will be published without being measured."
    ]
    paper = PositiveSettings.model_validate(chosen.get("positives", {}))
    if changes := [
        f"{key} = {value}" for key, value in settings.positives if value != getattr(paper, key)
    ]:
        words.append(
            "The paper's filters would leave too little of this log, so [positives] has"
            f" {', '.join(changes)}."
        )
    if settings.positives.listener == "session":
        words.append("Listening sessions stand in for users in the filters and the window.")
    return words
