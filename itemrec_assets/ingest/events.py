"""One period's canonical events."""

import shutil
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq

from itemrec_assets.ingest.shards import PARQUET, month_files, month_of
from itemrec_assets.ingest.sources import Sources
from itemrec_assets.ingest.values import literal
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import replacing_file


def write_events(sources: Sources, start: date, end: date, out: Path, compute: Compute) -> int:
    """Writes the events from `start` up to `end`, in no stated order, and returns their number."""
    days = sources.days(start, end)
    with replacing_file(out) as draft:
        if ready := _ready_made(sources, days):
            shutil.copyfile(ready, draft)
        else:
            with compute.duckdb() as db:
                db.execute(f"COPY ({sources.events(days)}) TO {literal(draft)} ({PARQUET})")
        return pq.read_metadata(draft).num_rows


def _ready_made(sources: Sources, days: range) -> Path | None:
    """The cache's own file, where the period is just one log's month."""
    files = month_files(sources.folder, sources.files, days)
    if len(files) != 1 or any(day in days for day in sources.links or ()):
        return None
    [log] = (file for file in sources.files if file.shard == files[0].parent.name)
    whole = all(day in days for day in log.days if month_of(day) == files[0].stem)
    return files[0] if whole else None
