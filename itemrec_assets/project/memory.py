"""What the process holds in memory: watching it, and handing back what a stage has freed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Thread

import psutil

SECONDS_A_LOOK = 0.05
WORTH_COLLECTING = 1_000_000_000


@dataclass
class Peak:
    size: int = 0
    """The most bytes that were seen resident."""


@contextmanager
def watching_memory() -> Iterator[Peak]:
    peak, done, process = Peak(), Event(), psutil.Process()
    if process.memory_info().rss > WORTH_COLLECTING:
        gc.collect()  # an earlier stage's arrays may hang on a cycle

    def watch() -> None:
        while True:
            peak.size = max(peak.size, process.memory_info().rss)
            if done.wait(SECONDS_A_LOOK):
                return

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
