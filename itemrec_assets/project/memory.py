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
TIGHT = 0.5  # of the budget. Below it, reusing freed pages is worth more than returning them
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h
LARGE_BLOCK = 1 << 22  # from here on NumPy asks for huge pages, which are cheap to map anew


@dataclass
class Peak:
    size: int = 0
    """The most bytes that were seen resident."""


def hand_back() -> None:
    """Allocators keep what was freed, where it would count against the next job's budget."""
    if psutil.Process().memory_info().rss > WORTH_COLLECTING:
        gc.collect()  # arrays may hang on a cycle
        _trim()


@contextmanager
def watching_memory(budget: int) -> Iterator[Peak]:
    """While the process is near its budget, it also keeps the allocators from hoarding."""
    peak, done, process = Peak(), Event(), psutil.Process()
    hand_back()

    def watch() -> None:
        while True:
            size = process.memory_info().rss
            peak.size = max(peak.size, size)
            if size > TIGHT * budget:
                _stop_hoarding()
            if done.wait(SECONDS_A_LOOK):
                return

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def _trim() -> None:
    pa.default_memory_pool().release_unused()
    if GLIBC:
        GLIBC.malloc_trim(0)


def _stop_hoarding() -> None:
    """Left alone, glibc keeps up to 64 MB at the end of each thread's heap, which no trim frees."""
    if GLIBC:
        GLIBC.mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK)
        GLIBC.mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK)
