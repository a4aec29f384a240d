"""Where each file of a project lives.

itemrec.toml
forgotten.txt               digests of the ids of erased users
published/                  all that serving needs
warehouse/ASSET/PARTITION/  what each asset wrote; any of it can be built again
.dagster/                   Dagster's record of runs
"""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file, sweep
from itemrec_assets.project.settings import ComputeSettings, Settings
from itemrec_assets.project.toml import FILE, read_settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, root: Path) -> Project:
        root = root.expanduser().resolve()
        return cls(root, read_settings(root / FILE))

    @property
    def has_log(self) -> bool:
        """If not, it is a music folder alone, which has nothing to split, tune or measure."""
        return bool(self.settings.events)

    def require_log(self) -> None:
        if not self.has_log:
            raise ItemrecError(
                "That needs a log, and there is none. Add an [[events]] table with its path."
            )

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse"

    @property
    def source_cache(self) -> Path:
        return self.warehouse / "source_cache"

    @property
    def published(self) -> Path:
        return self.root / "published"

    @property
    def dagster_home(self) -> Path:
        return self.root / ".dagster"

    def output(self, asset: str, partition: date | None = None) -> Path:
        return self.warehouse / asset / (partition.isoformat() if partition else "all")

    @cached_property
    def compute(self) -> Compute:
        return Compute.of(self.settings.compute, self.warehouse)

    def on(self, compute: Compute) -> Project:
        """For a shard's work, with the `compute` that it was handed."""
        if compute == self.compute:
            return self
        share = ComputeSettings(threads=compute.threads, memory_gb=compute.memory / 1e9)
        return Project(self.root, self.settings.model_copy(update={"compute": share}))

    @property
    def forgotten(self) -> frozenset[str]:
        path = self.root / "forgotten.txt"
        return frozenset(path.read_text().split()) if path.exists() else frozenset()

    def add_forgotten(self, user_id: str) -> None:
        digests = self.forgotten | {hashlib.sha256(user_id.encode()).hexdigest()}
        with replacing_file(self.root / "forgotten.txt") as draft:
            draft.write_text("".join(f"{digest}\n" for digest in sorted(digests)))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time: a second run waits. The system frees the lock of a killed one."""
        self.warehouse.mkdir(exist_ok=True)
        lock = FileLock(self.root / ".lock", is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("Waiting for another run in this project to end")
            lock.acquire()
        try:
            if lock.lock_counter == 1:
                # Not the top of published/, where `withdraw` and `rollback` write unlocked.
                for folder in (self.warehouse, *self.published.glob("*/")):
                    sweep(folder)
            yield
        finally:
            lock.release()
