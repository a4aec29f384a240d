"""What the process holds in memory: watching it, and handing back what a stage has freed."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Thread

import psutil
import pyarrow as pa

SECONDS_A_LOOK = 0.05
WORTH_COLLECTING = 800_000_000


@dataclass
class Peak:
    size: int = 0
    """The most bytes that were seen resident."""


def hand_back() -> None:
    """Allocators keep what was freed, where it would count against the next job's budget."""
    if psutil.Process().memory_info().rss > WORTH_COLLECTING:
        gc.collect()  # arrays may hang on a cycle
        pa.default_memory_pool().release_unused()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def watching_memory() -> Iterator[Peak]:
    peak, done, process = Peak(), Event(), psutil.Process()
    hand_back()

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
