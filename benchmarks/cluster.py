"""A whole project built here, on two Dask workers, and again with one killed inside a shard.

python -m benchmarks.cluster [EVENTS]
"""

import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from distributed import Client, LocalCluster, get_task_stream

from benchmarks.commands import itemrec
from itemrec_assets.demo.generate import DemoFiles, write_demo
from itemrec_assets.project.files import UNFINISHED
from itemrec_assets.project.local_cluster import local_cluster
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.project.stamps import STAMP, Stamp

STAGES = {
    "ingest": "ingest.reading",
    "positives": "interactions.positives",
    "co-occurrences": "interactions.pair_table",
    "audio": "features.audio.extraction",
    "neighbours": "models.ranking.shards",
    "evaluation": "evaluation.comparison",
}
"""The module whose function each runs on the workers."""


class Build(NamedTuple):
    seconds: float
    contents: dict[str, str]
    """A digest of each step's rows and files."""
    shards: Counter[str]
    """How many of each stage's ran on workers."""

    def differences(self, other: Build) -> list[str]:
        return sorted({step for step, _ in self.contents.items() ^ other.contents.items()})


def build(root: Path, files: DemoFiles, *settings: str, run: Callable[..., Any] = itemrec) -> Build:
    """On one thread, since only then does one seed give one model."""
    chosen = "tuning.seconds=0", "compute.threads=1", *settings
    given = "--events", files.events, "--tracks", files.tracks, "--audio", files.audio
    began = time.perf_counter()
    run("init", root, *given, *(word for setting in chosen for word in ("--set", setting)))
    run("-C", root, "run")
    seconds, warehouse = time.perf_counter() - began, root / "warehouse"
    assert not list(warehouse.rglob(f"{UNFINISHED}*")), "something half written was left"
    stamps = {f.parent: Stamp.read(f.parent) for f in warehouse.glob(f"*/*/{STAMP}")}
    contents = {str(f.relative_to(warehouse)): s.version for f, s in stamps.items() if s}
    return Build(seconds, contents, Counter())


def build_on(
    cluster: LocalCluster, kill: bool, root: Path, files: DemoFiles, *settings: str, **options: Any
) -> Build:
    death, address = root.with_suffix(".killed"), cluster.scheduler_address
    with Client(address, set_as_default=False) as client, get_task_stream(client) as tasks:
        if kill:
            client.run(_doom, death)
        built = build(root, files, *settings, f"compute.scheduler={address}", **options)
    assert death.exists() == kill, "no worker was killed"
    modules = Counter(task["key"][0].rpartition(".")[0] for task in tasks.data)
    return built._replace(shards=Counter({name: modules[STAGES[name]] for name in STAGES}))


def _doom(death: Path) -> None:
    """The first worker that has written a shard of positives dies before it can rename it."""

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.rename" and "merged_positives" in str(arguments[0]):
            try:
                death.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def main(events: int = 3_000_000) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = write_demo(folder / "given", events=events, clips=True)
        # All three are within it, since Dask gives BLAS one thread in every later process.
        with local_cluster() as cluster:
            builds = {"one process, one thread": (here := build(folder / "here", files))}
            builds["two workers"] = build_on(cluster, False, folder / "two", files)
            builds["one of them killed"] = build_on(cluster, True, folder / "one", files)
    rows = [
        [
            name,
            Figure(f"{each.seconds:.1f}"),
            Figure(f"{here.seconds / each.seconds:.2f}x"),
            ", ".join(each.differences(here)) or f"none of {len(here.contents)}",
            *(each.shards[stage] for stage in STAGES),
        ]
        for name, each in builds.items()
    ]
    shards = (f"{stage} shards" for stage in STAGES)
    print(table([f"{events:,} events", "seconds", "speed", "steps that differ", *shards], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
