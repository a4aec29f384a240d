"""The SQL under sql/, and the Parquet files that hold its results."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import duckdb
import polars as pl


def sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def copy(db: duckdb.DuckDBPyConnection, query: str, out: Path, **parameters: object) -> None:
    """Writes a query's rows to a Parquet file."""
    db.execute(f"COPY ({query}) TO $out (FORMAT parquet)", {**parameters, "out": str(out)})
    db.fetchall()


def count_rows(tables: Sequence[Path]) -> int:
    return int(pl.scan_parquet(list(tables), glob=False).select(pl.len()).collect().item())
