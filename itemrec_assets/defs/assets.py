"""Turns a stage into a Dagster asset, with its partitions, lineage, metadata and checks."""

import errno
import inspect
import logging
import os
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg
import duckdb
import polars as pl

from itemrec_assets.defs.partitions import partitions
from itemrec_assets.defs.stage import Check, Snapshot, Stage, StageConfig, Step
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.project.periods import Calendar
from itemrec_assets.project.stamps import STAMP, Stamp

logger = logging.getLogger(__name__)

# Ranged runs and a mapping to every earlier period need these; Dagster itself passes `owners`.
BETA = "Parameter `(backfill_policy|allow_nonexistent_upstream_partitions|owners)`"
warnings.filterwarnings("ignore", BETA, dg.BetaWarning)

NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "disk is full")
SET_IN_FILE = "This project exists, so in place of --set, make that setting in its itemrec.toml."
DATA_VERSION_TAGS = "dagster/data_version", "dagster/data_version_is_user_provided"


class ProjectFolder(dg.ConfigurableResource):
    """The folder that holds itemrec.toml. Each step reads the settings anew."""

    path: str

    def open(self) -> Project:
        return Project.open(Path(self.path))


def asset_of(stage: Stage, calendar: Calendar) -> dg.AssetsDefinition:
    def materialize(
        context: dg.AssetExecutionContext, config: StageConfig, project: ProjectFolder
    ) -> Iterator[Any]:
        with reported(context.log), (opened := project.open()).locked():
            if stage.per == "period":
                yield from _materialize_periods(stage, opened, context.partition_keys, config)
                return
            partition = date.fromisoformat(context.partition_key) if stage.per else None
            stamp, built = Snapshot(opened).step(stage, partition).run(config)
            step = Snapshot(opened).step(stage, partition)
            faults = {check: check.verify(step) if step.usable else None for check in stage.checks}
            wanted = {key.name for key in context.selected_asset_check_keys}
            verdicts = [_verdict(c, step, fault) for c, fault in faults.items() if c.name in wanted]
            if blocking := [fault for check, fault in faults.items() if fault and check.blocking]:
                # A check guards only its own run. With no stamp, no later one reads this either.
                (step.folder / STAMP).unlink()
                yield from verdicts
                raise ItemrecError(f"{step} failed a check. {' '.join(blocking)}")
            yield dg.MaterializeResult(
                metadata=_metadata(stamp, built),
                data_version=dg.DataVersion(stamp.version),
                check_results=verdicts,
            )

    materialize.__annotations__["config"] = stage.config
    columns = [dg.TableColumn(*column) for column in stage.columns]
    return dg.asset(
        name=stage.name,
        description=stage.description,
        group_name=stage.group,
        kinds=set(stage.kinds),
        code_version=stage.version,
        metadata={"dagster/column_schema": dg.TableSchema(columns)} if columns else None,
        deps=[_dependency(stage, other, calendar) for other in stage.deps + stage.after],
        partitions_def=partitions(calendar, stage.per) if stage.per else None,
        backfill_policy=(
            dg.BackfillPolicy.multi_run()
            if stage.per == "split"
            else dg.BackfillPolicy.single_run()
        ),
        output_required=stage.per != "period",
        check_specs=[
            dg.AssetCheckSpec(
                c.name, asset=stage.name, description=inspect.getdoc(c.verify), blocking=c.blocking
            )
            for c in stage.checks
        ],
    )(materialize)


@contextmanager
def reported(log: logging.Logger) -> Iterator[None]:
    """Shows itemrec's progress in the run's log, and a user's error as its message alone."""

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            log.log(record.levelno, record.getMessage())

    package, handler = logging.getLogger("itemrec_assets"), Forward()
    package.setLevel(logging.INFO)
    package.addHandler(handler)
    try:
        yield
    except ItemrecError as error:
        if "--set " in str(error) and SET_IN_FILE not in str(error):  # only `init` has that option
            error.args = (f"{error}\n{SET_IN_FILE}",)
        raise dg.Failure(str(error), {"cause": dg.MetadataValue.md(str(error))}) from error
    except (duckdb.Error, pl.exceptions.PolarsError, sqlite3.Error, OSError, ValueError) as error:
        # Each library has its own type for a failed write, but all quote the system's words.
        if not any(words in str(error) for words in NO_ROOM):
            raise
        raise dg.Failure(f"A write failed. Free some disk space, and run again. {error}") from error
    finally:
        package.removeHandler(handler)


def _dependency(stage: Stage, other: Stage, calendar: Calendar) -> dg.AssetDep:
    if (stage.per, other.per) != ("split", "period"):
        return dg.AssetDep(other.name)
    every_earlier_period = dg.TimeWindowPartitionMapping(
        start_offset=-len(calendar), allow_nonexistent_upstream_partitions=True
    )
    return dg.AssetDep(other.name, partition_mapping=every_earlier_period)


def _materialize_periods(
    stage: Stage, project: Project, keys: Any, config: StageConfig
) -> Iterator[dg.AssetMaterialization]:
    """One run covers a range, where a MaterializeResult would give every period one version."""
    snapshot = Snapshot(project)
    for key in keys:
        stamp, built = snapshot.step(stage, date.fromisoformat(key)).run(config)
        yield dg.AssetMaterialization(
            stage.name,
            partition=key,
            metadata=_metadata(stamp, built),
            tags=dict(zip(DATA_VERSION_TAGS, (stamp.version, "true"), strict=True)),
        )


def _metadata(stamp: Stamp, built: bool) -> dict[str, Any]:
    facts = stamp.facts | ({"skipped": stamp.skipped} if stamp.skipped else {})
    return {name: _shown(value) for name, value in facts.items()} | {"reused": not built}


def _shown(value: Any) -> Any:
    if isinstance(value, str) and "\n" in value:
        return dg.MetadataValue.md(value)
    return round(value, 4) if isinstance(value, float) else value


def _verdict(check: Check, step: Step, fault: str | None) -> dg.AssetCheckResult:
    if fault and not check.blocking:
        logger.warning("The check %s of %s failed. %s", check.name, step, fault)
    return dg.AssetCheckResult(
        check_name=check.name,
        passed=fault is None,
        description=fault if step.usable else "The asset was skipped, so nothing was checked.",
        severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
    )
