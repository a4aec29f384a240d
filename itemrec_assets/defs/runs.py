"""Runs across both partition definitions, which no stock Dagster command launches.

They execute in this process, need no daemon, and are recorded like any other run.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import groupby

import dagster as dg

from itemrec_assets.defs import (
    candidate,
    evaluation,
    features,
    ingest,
    interactions,
    library,
    publishing,
)
from itemrec_assets.defs.assets import ProjectFolder, asset_of
from itemrec_assets.defs.graph import stages_of
from itemrec_assets.defs.stage import ROWS, WANTED, Snapshot, Stage, StageConfig, Step
from itemrec_assets.interactions.splits import ENOUGH_PAIRS
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.publishing.capacity import require_capacity
from itemrec_assets.publishing.webhook import announcing_failure

logger = logging.getLogger(__name__)

RANGE_TAGS = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"
THIN_SPLIT = "The split %s has only %d of the %d warm test pairs that a comparison wants."
QUIET = {"console": {"config": {"log_level": "CRITICAL"}}}


@dataclass(frozen=True)
class Runner:
    project: Project
    instance: dg.DagsterInstance

    def refresh(self, retune: bool = False, skip_gate: bool = False) -> None:
        """Evaluates the latest split with enough test data, then publishes on all events."""
        with self._session():
            if not self.project.has_log:
                self._build([ingest.source_files])
                self._build(library.STAGES)
                return
            self._ingest()
            self._require_capacity()
            for step in self._now().steps(interactions.test_pairs)[::-1][: evaluation.LOOK_BACK]:
                self._build([interactions.test_pairs], step.partition)
                built = self._now().step(step.stage, step.partition)
                if built.stamp and WANTED in built.facts:  # the model would go out unmeasured
                    raise ItemrecError(built.stamp.skipped)
                if (pairs := evaluation.warm_pairs(built)) >= ENOUGH_PAIRS:
                    break
                logger.info(THIN_SPLIT, step.partition, pairs, ENOUGH_PAIRS)
            if split := evaluation.latest_split(self._now()):
                self._build([evaluation.comparison], split.partition)
            else:
                logger.info("No split has test pairs, so the model is published unmeasured.")
            configs: dict[Stage, StageConfig] = {
                candidate.candidate_model: candidate.CandidateConfig(retune=retune),
                publishing.published_model: publishing.GateConfig(skip_gate=skip_gate),
            }
            self._build([evaluation.report, *publishing.STAGES], configs=configs)

    def backfill(
        self, first: date = date.min, last: date = date.max, target: Stage = evaluation.comparison
    ) -> list[Step]:
        """Builds the comparison, or just one model, on each split in a range."""
        self.project.require_log()
        with self._session():
            self._ingest()
            if target is evaluation.comparison:
                self._require_capacity()
            cutoffs = self._now().cutoffs_between(first, last)
            for cutoff in cutoffs:
                self._build([target], cutoff)
            if target is evaluation.comparison:
                self._build([evaluation.report])
            return [self._now().step(target, cutoff) for cutoff in cutoffs]

    @property
    def _mark(self) -> dict[str, str]:
        """Tags the runs launched here, in an instance that other projects may share."""
        return {"itemrec/project": str(self.project.root)}

    def _now(self) -> Snapshot:
        return Snapshot(self.project)

    @contextmanager
    def _session(self) -> Iterator[None]:
        with announcing_failure(self.project), self.project.locked():
            # We hold the lock, so any such run that has not ended was killed.
            unended = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
            for run in self.instance.get_runs(dg.RunsFilter(statuses=unended, tags=self._mark)):
                self.instance.report_run_failed(run, "Its process ended before it did.")
            yield

    def _ingest(self) -> None:
        self._build([ingest.source_files])
        for stale, run in groupby(self._now().steps(ingest.events), lambda step: step.stale):
            if stale:
                keys = [str(step.partition) for step in run]
                self._launch(
                    [ingest.events], dict(zip(RANGE_TAGS, (keys[0], keys[-1]), strict=True))
                )
        self._build([features.track_features])

    def _require_capacity(self) -> None:
        counted = (features.track_features, ingest.source_files)
        require_capacity(self.project, *(self._now().step(stage).facts[ROWS] for stage in counted))

    def _build(
        self,
        targets: Sequence[Stage],
        split: date | None = None,
        configs: dict[Stage, StageConfig] | None = None,
    ) -> None:
        """One run, of whatever is stale among the targets and the steps that they need."""
        snapshot = self._now()
        forced = {stage: c for stage, c in (configs or {}).items() if c != stage.config()}
        chosen: dict[Stage, bool] = {}

        def choose(stage: Stage) -> bool:
            if stage not in chosen:
                step = snapshot.step(stage, split)
                upstream = [choose(other) for other in step.deps if other.per == stage.per]
                chosen[stage] = any(upstream) or stage in forced or step.stale or step.overridden
            return chosen[stage]

        for target in targets:
            choose(target)
        if stages := [stage for stage, wanted in chosen.items() if wanted]:
            self._launch(stages, {"dagster/partition": str(split)} if split else {}, forced)

    def _launch(
        self,
        stages: Sequence[Stage],
        tags: dict[str, str],
        configs: dict[Stage, StageConfig] | None = None,
    ) -> None:
        calendar = self._now().calendar
        ops = {stage.name: config for stage, config in (configs or {}).items()}
        try:
            dg.materialize(
                [asset_of(stage, calendar) for stage in stages_of(self.project)],
                selection=[stage.name for stage in stages],
                resources={"project": ProjectFolder(path=str(self.project.root))},
                run_config=dg.RunConfig(ops=ops, loggers=QUIET),
                instance=self.instance,
                tags=tags | self._mark,
            )
        except dg.Failure as failure:
            if isinstance(failure.__cause__, ItemrecError):
                raise failure.__cause__ from None
            raise ItemrecError(failure.description) from None
