"""Reads what a benchmark's run has left in its project."""

from datetime import date
from pathlib import Path

from benchmarks.commands import Cost
from itemrec_assets.defs.graph import STAGES
from itemrec_assets.defs.instance import open_instance
from itemrec_assets.defs.interactions import split_of, test_pairs
from itemrec_assets.defs.runs import Runner
from itemrec_assets.defs.stage import GIGABYTES, SECONDS, Snapshot, Step
from itemrec_assets.interactions.splits import Split
from itemrec_assets.project.layout import Project

LAST_SPLIT = date(2024, 5, 1)  # of a synthetic log


def costs_of_stages(root: Path) -> dict[str, Cost]:
    """As each recorded them, over all of its partitions."""
    snapshot = Snapshot(Project.open(root))
    built = {stage.name: [s.facts for s in snapshot.steps(stage) if s.stamp] for stage in STAGES}
    return {
        name: Cost.of([Cost(facts[SECONDS], facts[GIGABYTES]) for facts in steps])
        for name, steps in built.items()
        if steps
    }


def last_step(root: Path) -> Step:
    """The last split's test pairs, which are counted now if they have not been."""
    project = Project.open(root)
    with open_instance(project) as instance:
        return Runner(project, instance).backfill(LAST_SPLIT, LAST_SPLIT, test_pairs)[0]


def last_split(root: Path) -> Split:
    return split_of(last_step(root))
