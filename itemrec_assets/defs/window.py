"""The asset that counts the pairs which the paper's models train on."""

from pathlib import Path

from itemrec_assets.defs.interactions import filtered_positives, training_of
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.interactions import window
from itemrec_assets.interactions.splits import PAIRS


@stage(
    group="interactions",
    kinds=("polars", "parquet"),
    per="split",
    deps=(filtered_positives,),
    settings=("window",),
    columns=window.COOCCURRENCES,
)
def cooccurrences(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per pair of tracks that share a window in the training positives."""
    training = training_of(step)
    pairs = window.cooccurrences(training.positives, training.window, training.compute)
    pairs.write_parquet(out / PAIRS)
    return {ROWS: len(pairs), "largest count": pairs["count"].max()}


STAGES = (cooccurrences,)
