"""The error of the samples that evaluation takes of a huge split, where exact figures can be had.

python -m benchmarks.sampling [EVENTS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.commands import FIXED, itemrec
from benchmarks.stored import LAST_SPLIT, last_step
from itemrec_assets.defs.interactions import split_of
from itemrec_assets.defs.models import similarity_of
from itemrec_assets.demo.generate import write_demo
from itemrec_assets.evaluation import figures
from itemrec_assets.evaluation.figures import Seeds, evaluate
from itemrec_assets.evaluation.report import HEADLINE
from itemrec_assets.interactions.splits import Split
from itemrec_assets.project.markdown import Figure, table

MODELS = ("itemc", "itemx")


def seeds_within(limit: float, split: Split) -> Seeds:
    with patch.multiple(figures, EXACT_SCORES=limit, EXACT_COMPARISONS=limit):
        return Seeds.of(split)


def errors(root: Path) -> str:
    step, rows = last_step(root), []
    split = split_of(step)
    for name in MODELS:
        model = similarity_of(step, name)
        exact, sampled = (evaluate(model, split, seeds_within(n, split)) for n in (float("inf"), 0))
        for figure in HEADLINE:
            truth, (low, high) = getattr(exact, figure), sampled.intervals[figure]
            error = Figure(f"{getattr(sampled, figure) - truth:+.4f}")
            rows.append([name, figure, truth, error, Figure(f"±{(high - low) / 2:.4f}")])
    return table(["model", "figure", "exact", "the sample's error", "its stated interval"], rows)


def main(events: int = 10_000_000) -> None:
    with TemporaryDirectory() as scratch:
        files, root = write_demo(Path(scratch, "given"), events=events), Path(scratch, "project")
        itemrec("init", root, "--events", files.events, "--tracks", files.tracks, *FIXED)
        for name in MODELS:
            itemrec("-C", root, "run", "--split", LAST_SPLIT, "--model", name)
        print(errors(root))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
