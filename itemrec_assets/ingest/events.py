"""One period's canonical events."""

from datetime import date
from pathlib import Path

from itemrec_assets.ingest.sources import Sources
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import replacing_file


def write_events(sources: Sources, start: date, end: date, out: Path, compute: Compute) -> int:
    with compute.duckdb() as db, replacing_file(out) as draft:
        events = db.read_parquet(str(sources.cache / "events.parquet"))
        period = events.filter(f"timestamp >= '{start}' AND timestamp < '{end}'")
        period.distinct().write_parquet(str(draft))
        return len(db.read_parquet(str(draft)))
