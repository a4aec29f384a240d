"""An asset's declaration, and whether what it last wrote still follows from its inputs.

Each asset writes one folder for each partition, with a stamp of its inputs. Staleness is read from
those stamps, not from Dagster's database, so the UI, the CLI and a daemon always agree on it.
"""

import inspect
import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import dagster as dg
from pydantic import Field
from threadpoolctl import threadpool_limits

from itemrec_assets.defs.partitions import Per, calendar_of
from itemrec_assets.project.errors import ItemrecError, NotFeasible, TooLarge
from itemrec_assets.project.files import replacing_folder
from itemrec_assets.project.layout import Project
from itemrec_assets.project.memory import watching_memory
from itemrec_assets.project.periods import Calendar
from itemrec_assets.project.section import Section
from itemrec_assets.project.stamps import Stamp, content_digest, digest
from itemrec_assets.project.tables import Column

logger = logging.getLogger(__name__)

type Facts = dict[str, Any]
"""Metadata for the UI. Text of several lines is Markdown."""

ROWS = "dagster/row_count"
CONTENTS = "contents"  # a digest, from a stage that knows one without reading all that it wrote
SECONDS, GIGABYTES = "seconds", "peak memory, GB"
WANTED = "memory wanted, GB"  # by a part that was left out for lack of it


class StageConfig(dg.Config):
    """Any value other than the default builds the asset again."""

    rebuild: bool = Field(default=False, description="Build again, even if nothing has changed.")

    @property
    def overrides(self) -> dict[str, Any]:
        """What it sets in place of a setting. Its switches only say how to run."""
        given = self.model_dump(exclude_defaults=True)
        return {name: value for name, value in given.items() if not isinstance(value, bool)}


class Check(NamedTuple):
    name: str
    verify: Callable[[Step], str | None]
    """Reads what is stored, and returns the fault if there is one. Its docstring is shown."""
    blocking: bool = True


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    description: str
    build: Callable[[Step, Path, Any], Facts]
    """Takes the step, an empty folder to fill, and the run config."""
    group: str
    kinds: tuple[str, ...]
    per: Per | None = None
    deps: tuple[Stage, ...] = ()
    """It is stale when the contents of one of these change."""
    reads_deps: Callable[[Step], bool] = lambda step: True
    """False where the settings leave it no use for them, so that they need not be built."""
    after: tuple[Stage, ...] = ()
    """It reads these too, but only the part that `watch` gives matters."""
    watch: Callable[[Step], Mapping[str, str]] = lambda step: {}
    """Versions of further inputs."""
    waiting: Callable[[Step], list[str]] = lambda step: []
    """Reasons to build again that no version shows."""
    last_period: Callable[[Step], date] | None = None
    """The last period of events that it reads, if not its own or, with no partitions, the last."""
    settings: tuple[str, ...] = ()
    version: str = "1"
    """Raise it when a change to the code should make what is stored stale."""
    config: type[StageConfig] = StageConfig
    columns: tuple[Column, ...] = ()
    checks: tuple[Check, ...] = ()


def stage(**declaration: Any) -> Callable[[Callable[..., Facts]], Stage]:
    """Declares a stage that takes its name and description from its build function."""
    return lambda build: Stage(build.__name__, inspect.getdoc(build) or "", build, **declaration)


@dataclass(frozen=True)
class Snapshot:
    """A project as it is now. It remembers what it has read, so take a new one after a build."""

    project: Project
    _steps: dict[tuple[Stage, date | None], Step] = field(default_factory=dict)

    @cached_property
    def calendar(self) -> Calendar:
        return calendar_of(self.project)

    def cutoffs_between(self, first: date, last: date) -> list[date]:
        every = self.calendar.cutoffs
        if cutoffs := [cutoff for cutoff in every if first <= cutoff <= last]:
            return cutoffs
        raise ItemrecError(
            f"No split has such a cutoff. There is one each {self.calendar.unit}, from {every[0]}"
            f" to {every[-1]}."
        )

    def step(self, stage: Stage, partition: date | None = None) -> Step:
        key = stage, partition if stage.per else None
        return self._steps.setdefault(key, Step(self, *key))

    def steps(self, stage: Stage) -> list[Step]:
        keys: dict[Per | None, Sequence[date | None]] = {
            "period": list(self.calendar),
            "split": self.calendar.cutoffs,
            None: [None],
        }
        return [self.step(stage, key) for key in keys[stage.per]]


@dataclass(frozen=True)
class Step:
    """One partition of one stage."""

    snapshot: Snapshot
    stage: Stage
    partition: date | None

    def __str__(self) -> str:
        return f"{self.stage.name} {self.partition}" if self.partition else self.stage.name

    @property
    def project(self) -> Project:
        return self.snapshot.project

    @property
    def start(self) -> date:
        """The first day of a period; the cutoff of a split."""
        assert self.partition
        return self.partition

    @property
    def folder(self) -> Path:
        return self.project.output(self.stage.name, self.partition)

    @cached_property
    def stamp(self) -> Stamp | None:
        return Stamp.read(self.folder)

    @property
    def facts(self) -> Facts:
        return self.stamp.facts if self.stamp else {}

    @property
    def overridden(self) -> bool:
        return bool(self.stamp and self.stamp.overrides)

    @property
    def usable(self) -> bool:
        return bool(self.stamp and not self.stamp.skipped)

    def beside(self, other: Stage) -> Step:
        return self.snapshot.step(other, self.partition)

    def read(self, other: Stage) -> Path:
        """The folder of another stage for this partition. If that was skipped, so is this."""
        step = self.beside(other)
        if not step.stamp:
            raise ItemrecError(f"{step} has not been built. Build it with `itemrec run`.")
        if step.stamp.skipped:
            raise NotFeasible(step.stamp.skipped)
        return step.folder

    def upstream(self, other: Stage) -> list[Step]:
        if other.per != "period":
            return [self.beside(other)]
        last = self.stage.last_period(self) if self.stage.last_period else self.partition
        return [step for step in self.snapshot.steps(other) if step.start <= (last or date.max)]

    @property
    def deps(self) -> tuple[Stage, ...]:
        return self.stage.deps if self.stage.reads_deps(self) else ()

    @cached_property
    def needs(self) -> list[Step]:
        return [step for other in self.deps for step in self.upstream(other)]

    @cached_property
    def inputs(self) -> dict[str, str]:
        versions = {str(step): step.stamp.version if step.stamp else "" for step in self.needs}
        return {
            "the code": self.stage.version,
            **dict(self.setting_versions),
            **versions,
            **self.stage.watch(self),
        }

    @cached_property
    def changes(self) -> list[str]:
        """Why it has to be built, given its upstream assets as they are."""
        if not self.stamp:
            return ["not built yet"]
        then, now = self.stamp.inputs, self.inputs
        changed = [f"{name} changed" for name in now if then.get(name, now[name]) != now[name]] or [
            *(f"{name} is new" for name in now if name not in then),
            *(f"{name} is stale or gone" for name in then if name not in now),
        ]
        if self._budget_allows(self.facts):
            changed.append("compute.memory_gb now allows it")
        return changed + self.stage.waiting(self)

    def _budget_allows(self, facts: Facts) -> bool:
        return bool(facts.get(WANTED, math.inf) * 1e9 <= self.project.compute.memory)

    @cached_property
    def stale(self) -> bool:
        return bool(self.changes) or any(step.stale for step in self.needs)

    def require(self, step: Step) -> None:
        if step.stale:
            raise ItemrecError(
                f"{self} reads {step}, which is missing or out of date. Materialize that first,"
                " or use `itemrec run`. If it is not in the UI yet, reload the definitions."
            )

    def run(self, config: StageConfig) -> tuple[Stamp, bool]:
        """Builds it unless it is up to date. Returns its stamp, and whether that is new."""
        for step in self.needs:
            self.require(step)
        if self.stamp and not (self.changes or self.overridden) and config == self.stage.config():
            return self.stamp, False
        logger.info("Building %s", self)
        began, inputs, facts, skipped = time.perf_counter(), self.inputs, {}, None
        with (
            replacing_folder(self.folder) as out,
            watching_memory(self.project.compute.memory) as peak,
            threadpool_limits(self.project.settings.compute.threads, "blas"),
        ):
            try:
                facts = self.stage.build(self, out, config)
            except NotFeasible as reason:
                skipped = str(reason)
                facts = {WANTED: reason.gigabytes} if isinstance(reason, TooLarge) else {}
                # What this budget allows was refused by a Dask worker: the cluster is at fault.
                if not self.stage.per or self._budget_allows(facts):
                    raise
            known = digest(skipped) if skipped else facts.pop(CONTENTS, None)
            version = known or content_digest(out, self.project.compute)
            facts[SECONDS] = round(time.perf_counter() - began, 2)
            facts[GIGABYTES] = round(peak.size / 1e9, 2)
            stamp = Stamp(
                inputs=inputs,
                version=version,
                skipped=skipped,
                overrides=config.overrides,
                facts=facts,
            )
            stamp.write(out)
        return stamp, True

    @property
    def setting_versions(self) -> Iterator[tuple[str, str]]:
        for name in self.stage.settings:
            value = attrgetter(name)(self.project.settings)
            if isinstance(value, Section):
                yield from ((f"{name}.{key}", digest(item)) for key, item in value)
            else:
                yield name, digest(value)
