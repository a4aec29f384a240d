"""The share of the machine that a stage may use, and the engines set up to respect it."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import psutil
from duckdb import DuckDBPyConnection, connect

from itemrec_assets.project.errors import ItemrecError, TooLarge
from itemrec_assets.project.extras import require_extra
from itemrec_assets.project.files import UNFINISHED
from itemrec_assets.project.settings import ComputeSettings

if TYPE_CHECKING:
    from itemrec_assets.project.cluster import Cluster


CGROUP = Path("/sys/fs/cgroup")
IDLE = 700_000_000  # bytes held between steps: Python, its libraries and the compiled kernels
LEAST_ROOM = 50_000_000
LARGEST_SHARD = 2_000_000_000  # a larger one is no faster


@dataclass(frozen=True)
class Compute:
    """Small and picklable, so that it can travel with a shard to another process."""

    threads: int
    memory: int
    """The budget of the whole process, in bytes."""
    scratch: Path | None = None
    """Where work may spill; the system's temporary folder if None."""
    scheduler: str | None = None
    """The address of the Dask scheduler that `map` sends shards to."""
    worker: str | None = None
    """The address of the Dask worker that this is, if it is one."""

    @classmethod
    def of(cls, settings: ComputeSettings | None = None, scratch: Path | None = None) -> Compute:
        settings = settings or ComputeSettings()
        if settings.threads:
            _limit_polars(settings.threads)
        memory = int(settings.memory_gb * 1e9) if settings.memory_gb else machine_memory() // 2
        return cls(settings.threads or machine_cores(), memory, scratch, settings.scheduler)

    @property
    def room(self) -> int:
        """The bytes that a stage's own data may take."""
        return max(self.memory - IDLE, min(self.memory, LEAST_ROOM))

    def require(self, job: str, size: float) -> None:
        """Refuses, before it starts, a job that must hold `size` bytes at once."""
        if size > self.room:
            limit = f"the Dask worker {self.worker}" if self.worker else "compute.memory_gb"
            needed, allowed = ceil((size + IDLE) / 1e8) / 10, self.memory / 1e9
            raise TooLarge(
                f"{job} needs {needed:,} GB of memory, and {limit} allows {allowed:,.3g}.", needed
            )

    def shard_count(self, size: float) -> int:
        """Into how many shards to cut a job that would take `size` bytes if done at once."""
        if not self.scheduler:
            return max(1, ceil(size / min(self.room / 2, LARGEST_SHARD)))
        with _connected(self.scheduler) as cluster:
            budgets = cluster.budgets() or [self.memory]
        least = Compute(self.threads, min(self.memory, *budgets)).shard_count(size)
        return ceil(least / len(budgets)) * len(budgets)

    def map[Shard, Result](
        self, work: Callable[[Shard, Compute], Result], shards: Iterable[Shard]
    ) -> Iterator[Result]:
        """Each shard's result, in order. `work` is handed its share of the machine that runs it.

        On a cluster it may run in another process, and more than once. So it is a plain function
        of small arguments, which reads and writes whole files in the project's folder.
        """
        if not self.scheduler:
            yield from (work(shard, self) for shard in shards)  # in turn: each uses every thread
            return
        with self.scratch_folder() as folder, _connected(self.scheduler) as cluster:
            yield from cluster.map(work, shards, folder)

    def require_shared(self, path: Path) -> None:
        """Refuses one of the user's files or folders that this worker does not have."""
        if self.worker and not path.exists():
            raise ItemrecError(
                f"The Dask worker {self.worker} cannot see {path}. Keep it on storage that every"
                " worker has at that same path."
            )

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """Private, and removed afterwards: by the next run, if this one is killed."""
        if self.scratch:
            self.scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=UNFINISHED, dir=self.scratch) as folder:
            yield Path(folder)

    @contextmanager
    def duckdb(self) -> Iterator[DuckDBPyConnection]:
        """An in-memory connection in UTC, with a private spill folder, that downloads nothing.

        A join holds its right side in memory and streams its left. DuckDB would choose by the size
        of a table's first file, and so hold a whole log that begins with a quiet month.
        """
        with self.scratch_folder() as spill:
            config: dict[str, str | bool | int | float | list[str]] = {
                "threads": self.threads,
                "memory_limit": f"{self.room * 2 // 3}B",
                "temp_directory": str(spill),
                "autoinstall_known_extensions": False,
                "disabled_optimizers": "join_order,build_side_probe_side",
            }
            with connect(config=config) as connection:
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield connection


def _limit_polars(threads: int) -> None:
    """Polars has one pool a process, and sizes it at its first query."""
    import polars as pl  # here, or it would slow every command that only reads the settings

    os.environ["POLARS_MAX_THREADS"] = str(threads)
    pl.Config.reload_env_vars()


def _connected(scheduler: str) -> AbstractContextManager[Cluster]:
    require_extra("cluster")
    from itemrec_assets.project.cluster import connected

    return connected(scheduler)


def machine_cores() -> int:
    cores = os.process_cpu_count() or 1
    match _container_limit("cpu.max"):
        case [quota, period]:
            return min(cores, ceil(quota / period))
    return cores


def machine_memory() -> int:
    limits = _container_limit("memory.max") + _container_limit("memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *limits])


def _container_limit(name: str) -> list[int]:
    """The numbers in one of the control group's files. "max", for no limit, is none."""
    words = (CGROUP / name).read_text().split() if (CGROUP / name).exists() else []
    return [int(word) for word in words if word.isdigit()]
