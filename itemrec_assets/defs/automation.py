"""The refresh job, and the schedule and the sensor that launch it."""

import dagster as dg

from itemrec_assets.defs.assets import ProjectFolder, reported
from itemrec_assets.defs.audio import music_version
from itemrec_assets.defs.instance import keeping_sqlite_open
from itemrec_assets.defs.runs import Runner
from itemrec_assets.ingest.sources import stamps_of
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.project.settings import RefreshSettings
from itemrec_assets.project.stamps import digest

NIGHTLY = "0 3 * * *"
SENSOR_SECONDS = 10
WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.NOT_STARTED]


@dg.op
def run_what_is_stale(context: dg.OpExecutionContext, project: ProjectFolder) -> None:
    """Launches its own runs, on a calendar read anew, so a new period needs no reload."""
    with keeping_sqlite_open(), reported(context.log):
        Runner(project.open(), context.instance).refresh()


@dg.job(config={"loggers": {"console": {"config": {"log_level": "INFO"}}}})  # DEBUG by default
def refresh() -> None:
    """What `itemrec run` does: reads new files, evaluates the latest split, and publishes."""
    run_what_is_stale()


def schedule(settings: RefreshSettings) -> dg.ScheduleDefinition:
    status = dg.DefaultScheduleStatus
    try:
        return dg.ScheduleDefinition(
            name="nightly",
            description="Set by refresh.schedule and refresh.timezone.",
            job=refresh,
            cron_schedule=settings.schedule or NIGHTLY,
            execution_timezone=settings.timezone,
            default_status=status.RUNNING if settings.schedule else status.STOPPED,
        )
    except dg.DagsterInvalidDefinitionError as error:
        raise ItemrecError(f"Check refresh.schedule and refresh.timezone. {error}") from None


def sensor(settings: RefreshSettings) -> dg.SensorDefinition:
    status = dg.DefaultSensorStatus

    @dg.sensor(
        job=refresh,
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=status.RUNNING if settings.on_new_files else status.STOPPED,
    )
    def new_files(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SensorResult:
        """Refreshes when the input files have changed, and then stayed the same for two ticks."""
        with reported(context.log):  # a store that does not answer is no change
            state = _inputs_version(project.open())
        if context.cursor == f"{state} launched":
            return dg.SensorResult(skip_reason="No file has changed since the last refresh.")
        if context.cursor != state:
            return dg.SensorResult(skip_reason="Waiting for the files to settle.", cursor=state)
        if context.instance.get_runs_count(dg.RunsFilter(job_name=refresh.name, statuses=WAITING)):
            return dg.SensorResult(skip_reason="A refresh is waiting to start.")
        return dg.SensorResult([dg.RunRequest()], cursor=f"{state} launched")

    return new_files


def _inputs_version(project: Project) -> str:
    """Not whether the files have been read: a backfill reads them too, and publishes nothing."""
    files = [stamps_of(path, project.root) for path in project.settings.input_paths]
    return digest([sorted(project.forgotten), files, music_version(project)])
