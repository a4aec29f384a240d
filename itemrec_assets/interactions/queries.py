"""The SQL under sql/, and the one way in which its results are written."""

from importlib.resources import files
from pathlib import Path

import duckdb


def sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def copy(db: duckdb.DuckDBPyConnection, query: str, out: Path, **parameters: object) -> int:
    """Writes a query's rows to a Parquet file, and returns their number."""
    db.execute(f"COPY ({query}) TO $out (FORMAT parquet)", {**parameters, "out": str(out)})
    return int(db.fetchall()[0][0])
