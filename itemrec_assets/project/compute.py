"""The share of the machine that a stage may use, and the engines set up to respect it."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import psutil

from itemrec_assets.project.files import UNFINISHED
from itemrec_assets.project.settings import ComputeSettings

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Compute:
    """Small and picklable, so that it can travel with a shard to another process."""

    threads: int
    memory: int
    """In bytes."""
    scratch: Path | None = None
    """Where DuckDB may spill; the system's temporary folder if None."""

    @classmethod
    def of(cls, settings: ComputeSettings | None = None, scratch: Path | None = None) -> "Compute":
        settings = settings or ComputeSettings()
        memory = int(settings.memory_gb * 1e9) if settings.memory_gb else machine_memory() // 2
        return cls(settings.threads or machine_cores(), memory, scratch)

    def executor(self) -> Executor:
        """Maps a stage over its shards: one at a time, since each shard uses every thread."""
        return ThreadPoolExecutor(1)

    @contextmanager
    def duckdb(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """An in-memory connection in UTC, with a private spill folder, that downloads nothing."""
        with TemporaryDirectory(prefix=UNFINISHED, dir=self.scratch) as spill:
            config: dict[str, str | bool | int | float | list[str]] = {
                "threads": self.threads,
                "memory_limit": f"{self.memory}B",
                "temp_directory": spill,
                "autoinstall_known_extensions": False,
            }
            with duckdb.connect(config=config) as connection:
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield connection


def machine_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def machine_memory() -> int:
    total = psutil.virtual_memory().total
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
    return total if limit == "max" else min(total, int(limit))
