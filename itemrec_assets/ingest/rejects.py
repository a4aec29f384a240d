"""The rows that could not be read: where they are and why, but never what they hold."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from itemrec_assets.project.errors import ItemrecError

MILD_SHARE = 0.25
"""Mild faults, such as stray times, count towards the limit only past this share of a file."""

SCHEMA = pl.Schema({"file": pl.String, "line": pl.Int64, "reason": pl.String})


class Reject(NamedTuple):
    file: str
    line: int
    reason: str


def rejects_table(file: object, faults: Iterable[tuple[int, str]]) -> pl.DataFrame:
    return pl.DataFrame([(str(file), *fault) for fault in sorted(faults)], SCHEMA, orient="row")


def joined(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=SCHEMA), *tables])


def read_rejects(tables: Sequence[Path], limit: int | None) -> list[Reject]:
    rows = joined(pl.read_parquet(table, n_rows=limit, glob=False) for table in tables)
    return [Reject(*row) for row in rows.slice(0, limit).iter_rows()]


def check_share(
    file: object, rows: int, reasons: Mapping[str, int], mild: int, table: Path, limit: float
) -> None:
    """`mild` is how many of the rejects have a mild fault."""
    rejected = sum(reasons.values())
    if rejected - (mild if mild <= MILD_SHARE * rows else 0) <= limit * rows:
        return
    reason, _ = Counter(reasons).most_common(1)[0]
    example = pl.scan_parquet(table, glob=False).filter(reason=reason).head(1).collect()
    first = Reject(*example.row(0))
    where = "" if first.file == str(file) else f" of {Path(first.file).name}"
    raise ItemrecError(
        f"{file}: {rejected:,} of {rows:,} rows cannot be read, which is over the limit of "
        f"{100 * limit:g}%. Line {first.line}{where} has the commonest fault: {reason}. "
        "Correct the file, or go on without those rows with --set ingest.max_rejected_share="
        f"{min(1, math.ceil(100 * rejected / rows) / 100):g}. They are all listed in {table}."
    )
