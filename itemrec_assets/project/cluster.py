"""Sends shards to a Dask scheduler, and brings back their results, errors and warnings."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, Future, KilledWorker

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.worker import STOP, VERSION, Outcome, budget_of, run_shard, unfit

CONNECT_SECONDS = 3
RESTART_SECONDS = 30  # that a cluster may be without workers in the middle of a job
GLANCE_SECONDS, LOOK_SECONDS = 0.1, 1
SHARDS_A_WORKER = 3  # in hand at once, which bounds the results that wait to be taken

# It logs a lost scheduler with tracebacks, which `connected` says in one line.
logging.getLogger("distributed.client").setLevel(logging.CRITICAL)


class Cluster:
    """A connection to a scheduler that has workers."""

    def __init__(self, client: Client, address: str) -> None:
        self.client, self.address = client, address
        self._await_workers(CONNECT_SECONDS)

    def budgets(self) -> list[int]:
        """The bytes that each worker may use."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return [budget_of(worker["memory_limit"]) for worker in workers]

    def map(self, work: Callable[..., Any], shards: Iterable[Any], folder: Path) -> Iterator[Any]:
        """`folder` is new, and in the project. It lasts as long as the job."""
        self._check_workers(folder)
        futures = (self._submit(work, shard, at, folder) for at, shard in enumerate(shards))
        pending: deque[Future] = deque()
        try:
            while True:
                wanted = SHARDS_A_WORKER * max(1, len(self.client.nthreads()))
                pending.extend(islice(futures, max(0, wanted - len(pending))))
                if not pending:
                    return
                yield self._outcome(pending.popleft(), _name(work)).replay()
        except KeyboardInterrupt:
            pending.clear()
            raise
        finally:
            # So that no shard is still writing once a failed run has let go of the project.
            (folder / STOP).touch()
            while not all(future.done() for future in pending) and self.client.nthreads():
                time.sleep(GLANCE_SECONDS)

    def _submit(self, work: Callable[..., Any], shard: Any, number: int, folder: Path) -> Future:
        call, key = cloudpickle.dumps((work, shard)), (_name(work), folder.name, number)
        return self.client.submit(run_shard, call, number, VERSION, folder, key=key)

    def _check_workers(self, folder: Path) -> None:
        for worker, fault in self.client.run(unfit, VERSION, folder, on_error="return").items():
            if fault is None or isinstance(fault, OSError):  # it is fit, or has just died
                continue
            if isinstance(fault, Exception):
                fault = f"cannot load itemrec: {fault}. Install it there, with the cluster extra."
            raise ItemrecError(f"The Dask worker {worker} {fault}")

    def _outcome(self, future: Future, job: str) -> Outcome:
        """Dask gives a killed worker's shard to another, and would wait for one for ever."""
        while not future.done():
            with suppress(TimeoutError):
                future.exception(LOOK_SECONDS)
            self._await_workers(RESTART_SECONDS)
        try:
            return future.result()
        except KilledWorker:
            raise ItemrecError(
                f"Each Dask worker that took a shard of {job} died. See their logs:"
                " most often they need more memory."
            ) from None

    def _await_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.client.nthreads():
            if time.monotonic() > deadline:
                raise ItemrecError(
                    f"The Dask scheduler at {self.address} has no workers. Start some with"
                    f" `dask worker {self.address}`, or unset compute.scheduler."
                )
            time.sleep(GLANCE_SECONDS)


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    gone = ItemrecError(
        f"The Dask scheduler at {address} does not answer. Start it, correct compute.scheduler,"
        " or unset that to work on this machine."
    )
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise gone from None
    with client:
        try:
            yield Cluster(client, address)
        except (CancelledError, OSError) as error:
            if isinstance(error, OSError) and client.status == "running":
                raise  # a shard's own, such as a full disk
            raise gone from None


def _name(work: Callable[..., Any]) -> str:
    """What Dask's dashboard and logs call the job."""
    while isinstance(work, partial):
        work = work.func
    return f"{work.__module__.removeprefix('itemrec_assets.')}.{work.__name__}"
