"""Cutting a log into shards: ranges of user ids, with about as many events in each."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import replacing_folder
from itemrec_assets.project.rows import batches, count_rows
from itemrec_assets.project.sql import PARQUET, parquet

SAMPLE_A_SHARD = 1000  # events, which balances the shards to within a few percent


def range_starts(events: Sequence[Path], shards: int, compute: Compute) -> list[str]:
    """The first id of each range but the first. There are fewer where one user fills several."""
    query = f"""
        SELECT quantile_disc(user_id, $shares) FROM {parquet(events)}
        WHERE file_row_number % $step = 0"""
    parameters = {
        "shares": [shard / shards for shard in range(1, shards)],
        "step": max(1, count_rows(events) // (shards * SAMPLE_A_SHARD)),
    }
    with compute.duckdb() as db:
        [(starts,)] = db.execute(query, parameters).fetchall()
    return sorted(set(starts or ()))


def deal(
    events: Sequence[Path], starts: Sequence[str], out: Path, compute: Compute
) -> list[list[Path]]:
    """Copies each event, once, to a file of its range under `out`. Returns each range's files."""
    rows = count_rows(events) // (len(starts) + 1)  # or each small file leaves a tiny one a shard
    jobs = [(batch, out / str(number)) for number, batch in enumerate(batches(events, rows))]
    list(compute.map(partial(deal_batch, starts), jobs))
    return [
        [file for _, folder in jobs for file in sorted(folder.glob(f"shard={shard}/*.parquet"))]
        for shard in range(len(starts) + 1)
    ]


def deal_batch(starts: Sequence[str], job: tuple[list[Path], Path], compute: Compute) -> None:
    events, out = job
    bounds = {f"start{shard}": start for shard, start in enumerate(starts, 1)}
    with compute.duckdb() as db, replacing_folder(out) as draft:
        db.execute(
            f"""COPY (SELECT *, {_shard_between(0, len(starts))} AS shard FROM {parquet(events)})
                TO $out ({PARQUET}, PARTITION_BY shard)""",
            {"out": str(draft), **bounds},
        ).fetchall()


def _shard_between(first: int, last: int) -> str:
    """A binary search, as SQL."""
    if first == last:
        return str(first)
    middle = (first + last + 1) // 2
    below, above = _shard_between(first, middle - 1), _shard_between(middle, last)
    return f"CASE WHEN user_id < $start{middle} THEN {below} ELSE {above} END"
