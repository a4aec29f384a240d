"""A project's definitions, for Dagster's own tools and for the tests."""

import dagster as dg

from itemrec_assets.defs import automation
from itemrec_assets.defs.assets import ProjectFolder, asset_of
from itemrec_assets.defs.graph import stages_of
from itemrec_assets.defs.partitions import calendar_of
from itemrec_assets.project.layout import Project


def build_defs(project: Project) -> dg.Definitions:
    calendar, refresh = calendar_of(project), project.settings.refresh
    return dg.Definitions(
        assets=[asset_of(stage, calendar) for stage in stages_of(project)],
        jobs=[automation.refresh],
        schedules=[automation.schedule(refresh)],
        sensors=[automation.sensor(refresh)],
        resources={"project": ProjectFolder(path=str(project.root))},
        # Each step uses every core already, and a process of its own would cost it seconds.
        executor=dg.in_process_executor,
        loggers={"console": dg.colored_console_logger.configured({"log_level": "INFO"})},
    )
