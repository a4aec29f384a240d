"""Refreshes with 1% new events each, beside a full run, on a synthetic log.

python -m benchmarks.refresh [EVENTS [REFRESHES]]
"""

import sys
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.commands import itemrec, json_of, seconds_to_run
from itemrec_assets.demo.generate import write_demo
from itemrec_assets.evaluation.figures import Seeds
from itemrec_assets.evaluation.recall import figures_of_lists
from itemrec_assets.interactions.positives import Log
from itemrec_assets.interactions.splits import Split, write_split
from itemrec_assets.project.layout import Project
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.publishing.gate import lists_of
from itemrec_assets.serving.release import read_version
from itemrec_assets.serving.versions import Published

FUTURE = timedelta(21)


def cut_log(folder: Path, events: int, refreshes: int) -> Path:
    """logs/ to begin with, a file in nights/ for each refresh, and a future that none sees."""
    files = write_demo(folder / "given", events=events, months=8)
    log = pl.read_parquet(files.events / "*.parquet").sort("timestamp")
    future = pl.col("timestamp") > pl.col("timestamp").max() - FUTURE
    log.filter(future).write_parquet(folder / "future.parquet")
    log = log.remove(future)
    ends = [round(len(log) / 1.01**left) for left in range(refreshes, -1, -1)]
    for night, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        file = folder / ("nights" if night else "logs") / f"{night:03}.parquet"
        log[start:end].write_parquet(file, mkdir=True)
    return files.tracks


def recall_of(root: Path, future: Split) -> float:
    published, seeds = Published.find(root), Seeds.of(future).all
    release = read_version(published, published.require_current())
    lists = lists_of(release, future.training.tracks, seeds)
    return float(figures_of_lists(lists, future, seeds).recall_all.mean())


def future_of(folder: Path, project: Project) -> Split:
    past = sorted(project.warehouse.glob("events/*/*.parquet"))
    log = Log(past, [folder / "future.parquet"], project.output("catalogue") / "catalogue.parquet")
    (folder / "split").mkdir()
    write_split(log, project.settings, folder / "split", project.compute)
    return Split.open(folder / "split", project.settings, project.compute)


def main(events: int = 10_000_000, refreshes: int = 3) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tracks, nightly = cut_log(folder, events, refreshes), folder / "project"
        itemrec("init", nightly, "--events", folder / "logs", "--tracks", tracks)
        whole = seconds_to_run(nightly)
        idle, times, versions = seconds_to_run(nightly), [], []
        for night in sorted((folder / "nights").iterdir()):
            night.rename(folder / "logs" / night.name)
            times.append(seconds_to_run(nightly))
            versions.append(json_of(nightly, "models")[-1])
        future = future_of(folder, Project.open(nightly))
        recall = recall_of(nightly, future)
        seconds_to_run(nightly, "--retune", "--skip-gate")  # the model that a full run would make
        recall /= recall_of(nightly, future)
    overlaps = [version["overlap"] for version in versions if version["resumed_from"]]
    figures = {
        "full run, seconds": whole,
        "run with nothing new, seconds": idle,
        "median refresh, seconds": np.median(times),
        "median refresh / full run": np.median(times) / whole,
        "refreshes that retuned": refreshes - len(overlaps),
        "top-20 overlap of the others, median": np.median(overlaps or [np.nan]),
        "top-20 overlap of the others, least": min(overlaps, default=np.nan),
        "recall after the last refresh / a full run's": recall,
    }
    rows = [[name, Figure(f"{value:.3g}")] for name, value in figures.items()]
    print(table([f"{events:,} synthetic events, {refreshes} refreshes", ""], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
