"""The sliding window on 10M positives, beside plain `shift().over()` with `group_by`."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl

from benchmarks.memory import peak_gigabytes
from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.pair_table import PairTable
from itemrec_assets.interactions.window import cooccurrences
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.project.settings import WindowSettings

POSITIVES, LISTENERS, TRACKS, RADIUS = 10_000_000, 200_000, 500_000, 5


def make_histories() -> Histories:
    """Zipf's law over the tracks, with no track twice in a history."""
    random = np.random.default_rng(0)
    draws = int(POSITIVES * 1.2)
    tracks = (TRACKS ** random.random(draws)).astype(np.int32) - 1
    rows = pl.DataFrame(
        {"listener": random.integers(LISTENERS, size=draws, dtype=np.int32), "track": tracks}
    )
    rows = rows.unique(maintain_order=True).head(POSITIVES).sort("listener", maintain_order=True)
    times = pl.int_range(pl.len()).cast(pl.Datetime("ms"))
    return Histories.of(rows.with_columns(user="listener", timestamp=times), TRACKS)


def in_memory(histories: Histories) -> int:
    return 2 * len(cooccurrences(histories, WindowSettings(radius=RADIUS), Compute.of()))


def on_disk(histories: Histories) -> int:
    """As the asset does it: both directions, in shards, and written out as Parquet."""
    rows = pl.LazyFrame({"listener": histories.listeners(), "track": histories.tracks})
    return len(PairTable.temporary(rows, WindowSettings(radius=RADIUS), Compute.of()))


def plain(histories: Histories) -> int:
    rows = pl.LazyFrame({"listener": histories.listeners(), "track": histories.tracks})
    shifts = [places for places in range(-RADIUS, RADIUS + 1) if places]
    near = (rows.select("track", context=pl.col("track").shift(s).over("listener")) for s in shifts)
    return len(pl.concat(near).drop_nulls().group_by("track", "context").len().collect())


def measure(method: Callable[[Histories], int], histories: Histories) -> tuple[int, float, float]:
    began = time.perf_counter()
    pairs = method(histories)
    return pairs, time.perf_counter() - began, peak_gigabytes()


def main() -> None:
    histories, results = make_histories(), []
    for method in (plain, in_memory, on_disk):
        # Each in a new process, to have a peak memory of its own.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results.append(process.submit(measure, method, histories).result())
    assert len({pairs for pairs, _, _ in results}) == 1, "all must find the same pairs"
    names = ("shift().over() and group_by", "itemrec, in memory", "itemrec, to files")
    rows = (
        [name, pairs, *(Figure(f"{v:.2f}") for v in (seconds, seconds / results[0][1], memory))]
        for name, (pairs, seconds, memory) in zip(names, results, strict=True)
    )
    print(
        table(
            [f"{len(histories.tracks):,} positives", "pairs", "seconds", "of plain", "peak GB"],
            rows,
        )
    )


if __name__ == "__main__":
    main()
