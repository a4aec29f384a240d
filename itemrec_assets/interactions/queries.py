"""The SQL under sql/, and the Parquet files that hold its results."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import duckdb
import polars as pl

from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.sql import PARQUET, parquet


def sql(name: str, **tables: Sequence[Path]) -> str:
    """Each of `tables` takes the place of its name in braces."""
    text = (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    return text.format_map({table: parquet(paths) for table, paths in tables.items()})


def copy(db: duckdb.DuckDBPyConnection, query: str, out: Path, **parameters: object) -> None:
    """Writes a query's rows to a Parquet file."""
    with replacing_file(out) as draft:
        db.execute(f"COPY ({query}) TO $out ({PARQUET})", {**parameters, "out": str(draft)})
        db.fetchall()


def write(rows: pl.DataFrame, out: Path) -> None:
    with replacing_file(out) as draft:
        rows.write_parquet(draft, compression="lz4")
