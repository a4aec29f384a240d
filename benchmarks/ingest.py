"""Ingest of a CSV log, against a bare DuckDB copy of the same file to Parquet."""

import argparse
import shutil
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from itemrec_assets.demo.generate import write_demo
from itemrec_assets.ingest.events import write_events
from itemrec_assets.ingest.sources import read_sources
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.project.periods import Calendar, choose_unit, shift
from itemrec_assets.project.settings import Settings, SplitSettings
from itemrec_assets.project.sources import EventSource

TARGET = 2


def bare_copy(log: Path, work: Path, compute: Compute) -> int:
    with compute.duckdb() as db:
        return db.execute(f"COPY (FROM '{log}') TO '{work}/copy.parquet'").fetchall()[0][0]


def ingest(log: Path, work: Path, compute: Compute) -> int:
    """Reads the log and writes the events of every period. Returns the rows accounted for."""
    unused = SplitSettings(start=date.min, end=date.min)
    settings = Settings(events=(EventSource(path=str(log)),), splits=unused)
    sources = read_sources(settings, work, work / "cache", compute)
    assert sources.first and sources.last
    first, last = sources.first.date(), sources.last.date()
    unit = choose_unit(first, last)
    written = sum(
        write_events(sources, start, shift(start, unit, 1), work / str(start), compute).rows
        for start in Calendar.covering(first, last, unit)
    )
    return written + sum(sources.files[0].left_out.values())


def measure(
    job: Callable[[Path, Path, Compute], int], log: Path, rows: int, compute: Compute
) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    (work := log.with_name("work")).mkdir()
    clock, cpu = time.perf_counter(), time.process_time()
    done = job(log, work, compute)
    took = time.perf_counter() - clock, time.process_time() - cpu
    assert done == rows, f"{job.__name__} accounted for {done:,} of {rows:,} rows"
    shutil.rmtree(work)
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    compute = Compute(threads=2, memory=Compute.of().memory)
    rows = []
    with TemporaryDirectory() as folder:
        demo, log = write_demo(Path(folder), events=options.rows), Path(folder, "log.csv")
        for order in ("timestamp", "user_id, timestamp"):
            with compute.duckdb() as db:
                db.execute(f"COPY (FROM '{demo.events}/*.parquet' ORDER BY {order}) TO '{log}'")
            runs = [
                [measure(job, log, options.rows, compute) for job in (bare_copy, ingest)]
                for _ in range(options.repeats)
            ]
            (bare, bare_cpu), (ours, our_cpu) = map(min, zip(*runs, strict=True))
            figures = (Figure(f"{v:.2f}") for v in (bare, ours, ours / bare, our_cpu / bare_cpu))
            rows.append([f"{options.rows:,} synthetic, {order}", *figures, f"at most {TARGET}"])
    headers = "Rows, sorted by", "Bare copy (s)", "Ingest (s)", "Ratio", "Ratio of CPU time"
    print(table([*headers, "Target"], rows))


if __name__ == "__main__":
    main()
