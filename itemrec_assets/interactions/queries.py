"""The SQL under sql/, and the Parquet files that hold its results."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.parquet as pq

from itemrec_assets.project.files import replacing_file

# Building dictionaries of ids and Bloom filters would take longer than all the rest of a write.
PARQUET = """FORMAT parquet, PARQUET_VERSION v2, COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 64,
    WRITE_BLOOM_FILTER false"""


def sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def names(tables: Sequence[Path]) -> list[str]:
    """As a parameter of `read_parquet`."""
    return [str(table) for table in tables]


def copy(db: duckdb.DuckDBPyConnection, query: str, out: Path, **parameters: object) -> None:
    """Writes a query's rows to a Parquet file."""
    with replacing_file(out) as draft:
        db.execute(f"COPY ({query}) TO $out ({PARQUET})", {**parameters, "out": str(draft)})
        db.fetchall()


def write(rows: pl.DataFrame, out: Path) -> None:
    with replacing_file(out) as draft:
        rows.write_parquet(draft, compression="lz4")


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
