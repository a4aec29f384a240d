"""A whole run with other settings and other shapes of log, each against the plain run.

python -m benchmarks.variations [EVENTS]

A stage whose time jumps is a gap. Tuning is off. For each number of factors, a small run compiles
the kernels first.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.commands import FIXED, ITEMREC, Cost, cost_of, itemrec
from benchmarks.stored import costs_of_stages
from itemrec_assets.demo.generate import write_demo
from itemrec_assets.project.markdown import Figure, table

SEED, TO_COMPILE = 11, 10_000
FEATURES = [f"feature{number}" for number in range(20)]
DAGSTER = sys.executable, "-m", "dagster", "job", "execute", "-m", "itemrec_assets.definitions"


class Variation(NamedTuple):
    setting: str | None = None
    events_a_track: int = 50
    events_a_user: int = 200
    through_dagster: bool = False


VARIATIONS = {
    "plain": Variation(),
    "through dagster job execute": Variation(through_dagster=True),
    "32 factors": Variation("model.factors=32"),
    "256 factors": Variation("model.factors=256"),
    "squared loss": Variation("model.loss=squared"),
    "a window of a day": Variation("window.minutes=1440"),
    "sessions as listeners": Variation("positives.listener=session"),
    "twenty features a track": Variation(f"catalogue.features={FEATURES}"),
    "a tenth of the tracks": Variation(events_a_track=500),
    "a twentieth of the users": Variation(events_a_user=4000),
}


def make(folder: Path, events: int, variation: Variation) -> Path:
    setting, events_a_track, events_a_user, _ = variation
    sizes = {
        "tracks": max(500, events // events_a_track),
        "users": max(50, events // events_a_user),
    }
    files = write_demo(folder / "given", events=events, seed=SEED, **sizes)
    tracks = (pl.read_csv if files.tracks.suffix == ".csv" else pl.read_parquet)(files.tracks)
    values = np.random.default_rng(SEED).zipf(1.5, (len(tracks), len(FEATURES))) % 100
    kinds = pl.DataFrame(values, FEATURES).select(("kind " + pl.all().cast(str)).name.keep())
    tracks.hstack(kinds).write_parquet(folder / "tracks.parquet")
    inputs = "--events", files.events, "--tracks", folder / "tracks.parquet"
    itemrec("init", folder / "project", *inputs, *FIXED, *(["--set", setting] if setting else []))
    return folder / "project"


def run(root: Path, variation: Variation) -> Cost:
    if not variation.through_dagster:
        return cost_of(*ITEMREC, "-C", root, "run")
    (home := root / "dagster").mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    variables = os.environ | {"ITEMREC_PROJECT": str(root), "DAGSTER_HOME": str(home)}
    return cost_of(*DAGSTER, "-j", "refresh", env=variables)


def main(events: int = 300_000) -> None:
    results = {}
    for name, variation in VARIATIONS.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "log")
            if name == "plain" or "factors" in name:
                run(make(folder, TO_COMPILE, variation), variation)
                shutil.rmtree(folder)
            root = make(folder, events, variation)
            results[name] = run(root, variation), costs_of_stages(root)
    (plain, usual), rows = results["plain"], []
    for name, (cost, stages) in sorted(results.items(), key=lambda item: -item[1][0].seconds):
        growth, stage = max((stages[s].seconds - usual[s].seconds, s) for s in stages)
        ratio = Figure(f"{cost.seconds / plain.seconds:.2f}")
        rows.append([name, *cost.cells, ratio, f"{stage}, +{growth:.1f} s" if growth else None])
    print(table([f"{events:,} events", "seconds", "GB", "against plain", "grew most"], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
