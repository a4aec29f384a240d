"""Fresh evidence for the gate: recent listens that neither model has trained on.

The candidate trains on everything, so a twin stands in for it, made in the same way without some
listeners' newest tracks. The published model is older than those tracks' events.
"""

from datetime import datetime
from pathlib import Path

import polars as pl

from itemrec_assets.interactions.filters import filter_positives
from itemrec_assets.interactions.positives import train_files
from itemrec_assets.interactions.splits import PAIRS, Split, window_pairs
from itemrec_assets.interactions.training import Training
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.layout import Project

FEWEST_POSITIVES, MOST_LISTENERS = 50, 5000
LISTENER = ("user_id", "session")


def fresh_split(
    merged: Path,
    catalogue: Path,
    since: datetime,
    history: datetime | None,
    project: Project,
    out: Path,
) -> Split | None:
    """Tests on the pairs that half of the active listeners formed after `since`, if enough did."""
    listens = pl.scan_parquet(train_files(merged), glob=False)
    new = pl.col("timestamp") > since
    active = (
        listens.filter(new & pl.col("positive")).select(LISTENER).unique().sort(LISTENER).collect()
    )
    chosen = active.sample(min(MOST_LISTENERS, (len(active) + 1) // 2), seed=0).lazy()
    histories = listens.join(chosen, on=LISTENER, how="semi").collect()
    positives = histories.filter("positive")
    if len(positives.filter(new)) < FEWEST_POSITIVES:
        return None

    hidden = new & pl.col("chosen").fill_null(False)
    for file in train_files(merged):  # each stays a shard of whole users
        marked = pl.scan_parquet(file, glob=False).join(
            chosen.with_columns(chosen=True), on=LISTENER, how="left", maintain_order="left"
        )
        marked.remove(hidden).drop("chosen").sink_parquet(out / file.name)
    histories.filter(new).write_parquet(out / "test-0000.parquet")
    settings = project.settings
    try:
        filter_positives(
            out, catalogue, settings.positives, settings.model.seed, out, project.compute, history
        )
    except NotFeasible:
        return None
    training = Training(out, settings.window, project.compute)
    known = window_pairs(positives.filter(~new), training)
    fresh = window_pairs(positives, training).join(known, on=["track", "context"], how="anti")
    fresh.write_parquet(out / PAIRS)
    return Split(training, out / PAIRS)
