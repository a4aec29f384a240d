"""Assets from events to what models train and are tested on, for each split."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path

from itemrec_assets.defs.features import track_features
from itemrec_assets.defs.ingest import CATALOGUE_FILE, events, sources_of
from itemrec_assets.defs.stage import ROWS, Check, Facts, StageConfig, Step, stage
from itemrec_assets.evaluation.comparison import Pairs
from itemrec_assets.ingest.events import event_files
from itemrec_assets.interactions.filters import (
    POSITIVES,
    FunnelStep,
    filter_positives,
    funnel_table,
)
from itemrec_assets.interactions.leakage import find_leak
from itemrec_assets.interactions.positives import (
    MERGED,
    Log,
    held_out_files,
    merge_positives,
    train_files,
)
from itemrec_assets.interactions.splits import (
    PAIRS,
    TEST_PAIRS,
    Split,
    Users,
    write_split,
    write_test_pairs,
    write_validation_split,
)
from itemrec_assets.interactions.training import Training
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.periods import midnight, shift
from itemrec_assets.project.rows import count_rows

MERGE_SETTINGS = (
    "positives.min_full_listens",
    "positives.full_listen_seconds",
    "positives.min_rating",
    "positives.listener",
    "positives.session_gap_minutes",
)
FILTER_SETTINGS = ("positives", "model.seed", "refresh.history_days")
WARM_PAIRS, USERS_SAMPLED = "warm pairs", "share of users sampled"


def tracks_of(step: Step) -> Path:
    return step.read(track_features) / CATALOGUE_FILE


def log_of(step: Step, cutoff: date | None = None) -> Log:
    """The events before a cutoff and those of the period after it; with none, all of them."""
    files = {s.start: event_files(s.folder) for s in step.upstream(events)}
    return Log(
        train=[file for start in files if start < (cutoff or date.max) for file in files[start]],
        test=files[cutoff] if cutoff else [],
        catalogue=tracks_of(step),
    )


def history_start(step: Step, cutoff: date | None = None) -> datetime | None:
    end = midnight(cutoff) if cutoff else sources_of(step.project).steady_last
    days = step.project.settings.refresh.history_days
    return end - timedelta(days) if end and days else None


def funnel_facts(funnel: Sequence[FunnelStep]) -> Facts:
    return {ROWS: funnel[-1].rows, "warm tracks": funnel[-1].tracks, "funnel": funnel_table(funnel)}


def training_of(step: Step, pairs_folder: Path | None = None) -> Training:
    project = step.project
    return Training(
        step.read(filtered_positives), project.settings.window, project.compute, pairs_folder
    )


def split_of(step: Step) -> Split:
    return Split(training_of(step), step.read(test_pairs) / PAIRS)


def validation_of(step: Step) -> Split:
    return Split.open(step.read(validation_split), step.project.settings, step.project.compute)


def _is_first(step: Step) -> bool:
    """Before the first cutoff there is one period, so none to validate on."""
    return step.start == step.snapshot.calendar.cutoffs[0]


def _place_in_calendar(step: Step) -> dict[str, str]:
    return {"whether it is the first split": str(_is_first(step))}


def _validation_cutoff(step: Step) -> date:
    return step.start if _is_first(step) else shift(step.start, step.snapshot.calendar.unit, -1)


def _validation_users(step: Step) -> Users:
    return "validation" if _is_first(step) else "all"


def whole_validation_of(step: Step, out: Path) -> Split:
    """Writes what `validation_split` would be if it took no sample."""
    step, cutoff = step.beside(validation_split), _validation_cutoff(step)
    settings, compute = step.project.settings, step.project.compute
    log, since = log_of(step, cutoff), history_start(step, cutoff)
    write_split(log, settings, out, compute, _validation_users(step), since)
    return Split.open(out, settings, compute)


@stage(
    group="interactions",
    kinds=("duckdb", "parquet"),
    per="split",
    deps=(events, track_features),
    settings=MERGE_SETTINGS,
    columns=MERGED,
)
def merged_positives(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per listener and track, positive or not, on each side of the cutoff."""
    project = step.project
    merge_positives(log_of(step, step.start), project.settings.positives, out, project.compute)
    return {ROWS: count_rows(train_files(out)), "test positives": count_rows(held_out_files(out))}


def nothing_crosses_the_cutoff(step: Step) -> str | None:
    """Training holds no event from after the cutoff, and the test nothing from before it."""
    training = Training(step.folder, step.project.settings.window, step.project.compute)
    return find_leak(step.read(merged_positives), training, midnight(step.start))


@stage(
    group="interactions",
    kinds=("polars", "parquet"),
    per="split",
    deps=(merged_positives, track_features),
    settings=FILTER_SETTINGS,
    columns=POSITIVES,
    checks=(Check("no_leakage", nothing_crosses_the_cutoff),),
)
def filtered_positives(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per training positive, without thin listeners and tracks, sampled to the cap."""
    merged, tracks = step.read(merged_positives), tracks_of(step)
    settings, compute = step.project.settings, step.project.compute
    seed, since = settings.model.seed, history_start(step, step.start)
    funnel = filter_positives(merged, tracks, settings.positives, seed, out, compute, since)
    return funnel_facts(funnel)


@stage(
    group="interactions",
    kinds=("polars", "parquet"),
    per="split",
    deps=(merged_positives, filtered_positives),
    watch=_place_in_calendar,
    settings=("window",),
    columns=TEST_PAIRS,
)
def test_pairs(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per pair of tracks that share a window in the period after the cutoff."""
    training = training_of(step)
    users: Users = "rest" if _is_first(step) else "all"
    share = write_test_pairs(step.read(merged_positives), training, out, users)
    counts = Pairs.of(Split(training, out / PAIRS))
    if not counts.warm:
        raise NotFeasible(
            f"Too little test data: after {step.start}, no listener took up two warm tracks that"
            " were new to them."
        )
    return {
        ROWS: count_rows([out / PAIRS]),
        WARM_PAIRS: counts.warm,
        "warm share": counts.warm / counts.all,
        USERS_SAMPLED: share,
    }


@stage(
    group="interactions",
    kinds=("duckdb", "polars"),
    per="split",
    deps=(events, track_features),
    last_period=_validation_cutoff,
    watch=_place_in_calendar,
    settings=MERGE_SETTINGS + FILTER_SETTINGS + ("window",),
)
def validation_split(step: Step, out: Path, config: StageConfig) -> Facts:
    """The same steps one period earlier: all that tuning and the ranker may learn from.

    The first split has no such period. It validates on a quarter of its test users instead, whom
    its figures leave out. Of a large log it takes a sample of the users, and only their tracks.
    """
    project, cutoff = step.project, _validation_cutoff(step)
    log, since = log_of(step, cutoff), history_start(step, cutoff)
    funnel, share = write_validation_split(
        log, project.settings, out, project.compute, _validation_users(step), since
    )
    pairs = Split.open(out, project.settings, project.compute).warm_pairs.nnz
    return {"cutoff": str(cutoff), USERS_SAMPLED: share, WARM_PAIRS: pairs, **funnel_facts(funnel)}


STAGES = (merged_positives, filtered_positives, test_pairs, validation_split)
