"""From logs to a published model, at three sizes: the time and peak memory of each stage.

python -m benchmarks.scale [--keep FOLDER] [EVENTS ...]

Each is `itemrec init` and a bare `itemrec run`, with tuning off and a budget of 6 GB.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import FIXED, ITEMREC, Cost, cost_of
from benchmarks.stored import costs_of_stages
from itemrec_assets.demo.generate import tracks_for, write_demo
from itemrec_assets.project.markdown import Figure, table

SIZES = [1_000_000, 10_000_000, 100_000_000]
SETTINGS = *FIXED, "--set", "compute.memory_gb=6"
TO_COMPILE = 100_000
WHOLE = "init and run"


def measure(folder: Path, events: int) -> dict[str, Cost]:
    files, root = write_demo(folder / "given", events=events), folder / "project"
    inputs = "--events", files.events, "--tracks", files.tracks
    init = cost_of(*ITEMREC, "init", root, *inputs, *SETTINGS)
    run = cost_of(*ITEMREC, "-C", root, "run")
    return {
        "init, which reads the logs": init,
        **costs_of_stages(root),
        WHOLE: Cost.of([init, run]),
    }


def disk_of(folder: Path) -> Figure:
    """A file that is linked twice counts once."""
    sizes = {status.st_ino: status.st_size for status in map(Path.stat, folder.rglob("*"))}
    return Figure(f"{sum(sizes.values()) / 1e9:.2f}")


def main(sizes: list[int], folder: Path) -> None:
    measure(folder / "compiled", TO_COMPILE)
    runs = [measure(folder / str(events), events) for events in sizes]
    headers = [f"{events:,}: {unit}" for events in sizes for unit in ("seconds", "GB")]
    rows = [[name, *(cell for run in runs for cell in run[name].cells)] for name in runs[0]]
    print(table(["events", *headers], rows), end="\n\n")
    seconds = [run[WHOLE].seconds for run in runs]
    growth = [None, *(Figure(f"{late / early:.1f}x") for early, late in pairwise(seconds))]
    rows = [["tracks", *map(tracks_for, sizes)], ["time, against the size before", *growth]]
    for part in ("given/events", "project/warehouse", "project/published"):
        rows.append([f"{part}, GB", *(disk_of(folder / str(size) / part) for size in sizes)])
    print(table(["events", *(f"{events:,}" for events in sizes)], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the projects")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(arguments.sizes, arguments.keep or Path(scratch))
