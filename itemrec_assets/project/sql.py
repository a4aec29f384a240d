"""Text and files as SQL. Every Parquet table that DuckDB reads is named through here."""

import glob
from collections.abc import Sequence
from pathlib import Path

# Quick to write: ids are too many for a dictionary to pay, and times shrink as differences.
PARQUET = """FORMAT parquet, PARQUET_VERSION v2, COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 64,
    WRITE_BLOOM_FILTER false"""


def literal(value: object) -> str:
    """Text as an SQL constant."""
    if value is None:
        return "NULL::VARCHAR"
    return "'" + str(value).replace("'", "''").replace("\0", "") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """DuckDB takes every path that it reads for a glob."""
    return literal(glob.escape(str(path)))


def parquet(files: Sequence[Path]) -> str:
    """Their rows alone: DuckDB would make a column of a folder that is named like user_id=5."""
    return f"read_parquet([{', '.join(map(file_literal, files))}], hive_partitioning = false)"
