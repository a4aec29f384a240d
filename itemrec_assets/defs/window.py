"""The asset that counts the pairs which the paper's models train on."""

from pathlib import Path

import polars as pl

from itemrec_assets.defs.interactions import filtered_positives, training_of
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.interactions.pair_table import COOCCURRENCES, PairTable


@stage(
    group="interactions",
    kinds=("polars", "parquet"),
    per="split",
    deps=(filtered_positives,),
    settings=("window",),
    columns=COOCCURRENCES,
    version="2",
)
def cooccurrences(step: Step, out: Path, config: StageConfig) -> Facts:
    """One row per track and context that share a window in the training positives."""
    training = training_of(step)
    table = PairTable.write(training.scan("positives"), training.window, out, training.compute)
    counts = table.scan().select(pl.col("count").max())
    return {ROWS: len(table), "largest count": counts.collect(engine="streaming").item()}


STAGES = (cooccurrences,)
