"""Assets that compare the models: on each split, and across them."""

from datetime import date
from functools import partial
from pathlib import Path

from itemrec_assets.defs.audio_report import audio_comparison, audio_figures_of
from itemrec_assets.defs.interactions import WARM_PAIRS, filtered_positives, split_of, test_pairs
from itemrec_assets.defs.models import FACTORIZATION_MACHINES, MODELS, parameters_of, similarity_of
from itemrec_assets.defs.stage import Check, Facts, Snapshot, StageConfig, Step, stage
from itemrec_assets.defs.tuning import contributions_of, side_information
from itemrec_assets.evaluation import charts
from itemrec_assets.evaluation import report as tables
from itemrec_assets.evaluation.comparison import Comparison, compare
from itemrec_assets.evaluation.samples import samples_markdown
from itemrec_assets.interactions.splits import ENOUGH_PAIRS
from itemrec_assets.models.recipes import RECIPES
from itemrec_assets.models.similarity import Similarity
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.layout import Project

LOOK_BACK = 12  # splits, for one with enough test data
CHANCE = 0.5


def better_than_chance(step: Step) -> str | None:
    """The 95% interval of each factorization machine's MPR lies below 0.5."""
    models = Comparison.read(step.folder).models
    ours = [name for name in (*FACTORIZATION_MACHINES, "served") if name in models]
    faulty = [name for name in ours if models[name].intervals["mpr"][1] >= CHANCE]
    return f"Not clearly better than chance: {', '.join(faulty)}." if faulty else None


def _load(project: Project, cutoff: date, model: str, compute: Compute) -> Similarity:
    return similarity_of(Snapshot(project.on(compute)).step(comparison, cutoff), model)


@stage(
    group="evaluation",
    kinds=("numba",),
    per="split",
    deps=(filtered_positives, test_pairs, side_information, audio_comparison, *MODELS.values()),
    settings=("synthetic",),
    checks=(Check("better_than_chance", better_than_chance, blocking=False),),
)
def comparison(step: Step, out: Path, config: StageConfig) -> Facts:
    """The paper's Table 1 for every model, with weighted MPR, recall and their intervals."""
    stamps = {name: step.beside(model).stamp for name, model in MODELS.items()}
    skipped = {name: stamp.skipped for name, stamp in stamps.items() if stamp and stamp.skipped}
    step.read(MODELS["served"])  # without it there is nothing to compare the others with
    built = [name for name in MODELS if name not in skipped]
    result = compare(
        built,
        partial(_load, step.project, step.start),
        split_of(step),
        split=step.start,
        synthetic=step.project.settings.synthetic,
        skipped=skipped,
        parameters={name: parameters_of(step, name) for name in built if name in RECIPES},
        side_information=contributions_of(step),
        audio=audio_figures_of(step),
    )
    result.write(out)
    served = result.models["served"]
    return {
        "MPR by bin": charts.mpr_by_bin(result) + "\n" + tables.by_bin(result),
        "report": tables.report(result),
        "neighbours side by side": samples_markdown(result.samples),
        **{f"served {figure}": getattr(served, figure) for figure in tables.HEADLINE},
        "synthetic data": result.synthetic,
    }


def current_comparisons(snapshot: Snapshot) -> list[Step]:
    return [step for step in snapshot.steps(comparison) if step.usable and not step.stale]


def warm_pairs(step: Step) -> int:
    """Of the step's split; 0 where they have not been counted from the present data."""
    pairs = step.beside(test_pairs)
    return 0 if pairs.stale else int(pairs.facts.get(WARM_PAIRS, 0))


def latest_split(snapshot: Snapshot) -> Step | None:
    """The comparison of the latest split with enough warm test pairs, else of the one with most."""
    recent = snapshot.steps(comparison)[: -LOOK_BACK - 1 : -1]
    enough = (step for step in recent if warm_pairs(step) >= ENOUGH_PAIRS)
    chosen = next(enough, None) or max(recent, key=warm_pairs)
    return chosen if warm_pairs(chosen) else None


@stage(
    group="evaluation",
    kinds=("matplotlib",),
    after=(comparison,),
    watch=lambda step: {
        str(split): split.stamp.version
        for split in current_comparisons(step.snapshot)
        if split.stamp
    },
)
def report(step: Step, out: Path, config: StageConfig) -> Facts:
    """MPR and recall across all the splits whose comparison is up to date."""
    results = [Comparison.read(split.folder) for split in current_comparisons(step.snapshot)]
    if not results:
        return {"splits": 0}
    sections = {
        figure: charts.trend(results, figure) + "\n" + tables.across_splits(results, figure)
        for figure in tables.TRENDS
    }
    page = [
        tables.report(results[-1]),
        *(f"## {k} across splits\n\n{v}" for k, v in sections.items()),
    ]
    (out / "report.md").write_text("\n\n".join(page), encoding="utf-8")
    return {"splits": len(results), **sections}


STAGES = (comparison, report)
