"""The two partition definitions: periods of events, and splits keyed by their test period."""

from datetime import date
from typing import Literal

import dagster as dg

from itemrec_assets.ingest.sources import Sources
from itemrec_assets.project.layout import Project
from itemrec_assets.project.periods import Calendar, Unit, midnight, shift

Per = Literal["period", "split"]

CRON: dict[Unit, str] = {
    "day": "0 0 * * *",
    "week": "0 0 * * 1",
    "month": "0 0 1 * *",
    "quarter": "0 0 1 1,4,7,10 *",
    "year": "0 0 1 1 *",
}


def calendar_of(project: Project) -> Calendar:
    """Follows the log once it has been read. It always has two periods, so one split."""
    splits, sources = project.settings.splits, Sources.open(project.source_cache)
    first, last = splits.start, splits.end
    if sources and sources.first and sources.last:
        first, last = sources.first.date(), sources.last.date()
    calendar = Calendar.covering(first, last, splits.period)
    end = max(calendar.end, shift(calendar.start, calendar.unit, 2))
    return Calendar(calendar.unit, calendar.start, end)


def partitions(calendar: Calendar, per: Per) -> dg.TimeWindowPartitionsDefinition:
    start: date = calendar.start if per == "period" else calendar.cutoffs[0]
    return dg.TimeWindowPartitionsDefinition(
        cron_schedule=CRON[calendar.unit],
        start=midnight(start),
        end=midnight(calendar.end),
        fmt="%Y-%m-%d",
        end_offset=2,  # a period that has not ended yet is a partition too
    )
