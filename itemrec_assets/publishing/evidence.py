"""Fresh evidence for the gate: recent listens that neither model has trained on.

The candidate trains on everything, so a twin stands in for it, made in the same way without some
listeners' newest tracks. The published model is older than those tracks' events.
"""

from datetime import datetime
from pathlib import Path

import polars as pl

from itemrec_assets.interactions.filters import filter_positives
from itemrec_assets.interactions.numbering import LISTENER, Withheld
from itemrec_assets.interactions.positives import train_files
from itemrec_assets.interactions.splits import PAIRS, Split, window_pairs
from itemrec_assets.interactions.training import Training
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.layout import Project
from itemrec_assets.project.sql import parquet

FEWEST_POSITIVES, MOST_LISTENERS = 50, 5000
POSITIVES_OF_CHOSEN = """
    WITH positives AS NOT MATERIALIZED (FROM {merged} WHERE positive),
    active AS (SELECT DISTINCT user_id, session FROM positives WHERE timestamp > $since),
    chosen AS (
        FROM active ORDER BY md5_number(concat_ws('|', user_id, session))
        LIMIT (SELECT least($most, (count(*) + 1) // 2) FROM active))
    SELECT user_id, session, track_id, timestamp
    FROM positives SEMI JOIN chosen USING (user_id, session)"""


def fresh_split(
    merged: Path,
    catalogue: Path,
    since: datetime,
    history: datetime | None,
    project: Project,
    out: Path,
) -> Split | None:
    """Tests on the pairs that half of the active listeners formed after `since`, if enough did."""
    settings, compute = project.settings, project.compute
    positives, new = _positives_of_chosen(merged, since, compute), pl.col("timestamp") > since
    if len(positives.filter(new)) < FEWEST_POSITIVES:
        return None
    withheld, seed = Withheld(positives.select(LISTENER).unique(), since), settings.model.seed
    try:
        filter_positives(
            merged, catalogue, settings.positives, seed, out, compute, history, withheld
        )
    except NotFeasible:
        return None
    training = Training(out, settings.window, compute)
    known = window_pairs(positives.filter(~new), training)
    fresh = window_pairs(positives, training).join(known, on=["track", "context"], how="anti")
    fresh.write_parquet(out / PAIRS)
    return Split(training, out / PAIRS)


def _positives_of_chosen(merged: Path, since: datetime, compute: Compute) -> pl.DataFrame:
    query = POSITIVES_OF_CHOSEN.format(merged=parquet(train_files(merged)))
    with compute.duckdb() as db:
        return db.sql(query, params={"since": since, "most": MOST_LISTENERS}).pl()
