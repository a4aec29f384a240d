"""The sizes of Parquet files, from their footers. Polars would count them in 32 bits."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq


def count_rows(tables: Sequence[Path]) -> int:
    return sum(pq.read_metadata(table).num_rows for table in tables)


def batches(tables: Sequence[Path], rows: int) -> list[list[Path]]:
    """Runs of the files, each closed once it has `rows` rows."""
    runs: list[list[Path]] = []
    filled = rows
    for table in tables:
        if filled >= rows:
            runs.append([])
            filled = 0
        runs[-1].append(table)
        filled += count_rows([table])
    return runs
