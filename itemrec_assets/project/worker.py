"""What a Dask worker does with a shard: runs it as a local run would, and keeps what it says."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from typing import Any

import cloudpickle
from distributed import get_worker

from itemrec_assets.project.compute import Compute, machine_memory
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import UNFINISHED, marking_drafts, sweep

VERSION = version("itemrec")
STOP = "stop"
"""A file in a job's folder, which tells the shards that have not begun not to."""
USABLE = 0.75  # of a worker's memory limit: Dask pauses it at 0.8
ONE_SHARD = Lock()  # at a time, since each is given the whole worker


@dataclass
class Outcome:
    result: Any = None
    error: ItemrecError | None = None
    records: list[logging.LogRecord] = field(default_factory=list)

    def replay(self) -> Any:
        """Logs, and raises or returns, as the shard would have in this process."""
        for record in self.records:  # made anew, since each bears the time by its worker's clock
            logging.getLogger(record.name).log(record.levelno, record.getMessage())
        if self.error:
            raise self.error
        return self.result


def budget_of(memory_limit: int | None) -> int:
    return int(USABLE * memory_limit) if memory_limit else machine_memory() // 2


def unfit(wanted_version: str, folder: Path) -> str | None:
    """Why this worker cannot take part in the job that has this scratch folder."""
    if wanted_version != VERSION:
        return (
            f"has itemrec {VERSION}, and this run has {wanted_version}."
            " Install the same version on it, and start it again."
        )
    if not os.access(folder, os.W_OK):
        return (
            f"cannot see or write {folder.parent}. Keep the project on storage that every worker"
            " has at that same path, and run the workers as the same user."
        )
    return None


def run_shard(call: bytes, number: int, wanted_version: str, folder: Path) -> Outcome:
    """`call` is the function and its shard, packed so that the scheduler need not import them."""
    worker, outcome = get_worker(), Outcome()
    with ONE_SHARD, _recording(outcome.records):
        if fault := unfit(wanted_version, folder):
            outcome.error = ItemrecError(f"The Dask worker {worker.address} {fault}")
        elif not (folder / STOP).exists():
            work, shard = cloudpickle.loads(call)
            memory = budget_of(worker.memory_manager.memory_limit)
            with _attempt(folder, number) as scratch:
                compute = Compute(worker.state.nthreads, memory, scratch, worker=worker.address)
                try:
                    outcome.result = work(shard, compute)
                except ItemrecError as error:
                    outcome.error = error
    return outcome


@contextmanager
def _attempt(folder: Path, number: int) -> Iterator[Path]:
    """Yields a scratch folder, after deleting all that a killed try at this shard half wrote."""
    scratch, mark = folder / str(number), f"{folder.name.removeprefix(UNFINISHED)}-{number}-"
    if scratch.exists():
        shutil.rmtree(scratch)
        sweep(folder.parent, mark)
    scratch.mkdir()
    with marking_drafts(mark):
        yield scratch
    shutil.rmtree(scratch)


@contextmanager
def _recording(records: list[logging.LogRecord]) -> Iterator[None]:
    said: SimpleQueue[logging.LogRecord] = SimpleQueue()
    package, handler = logging.getLogger("itemrec_assets"), QueueHandler(said)
    package.setLevel(logging.INFO)
    package.addHandler(handler)
    try:
        yield
    finally:
        package.removeHandler(handler)
        records += [said.get() for _ in range(said.qsize())]
