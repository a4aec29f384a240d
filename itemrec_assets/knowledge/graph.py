"""The graph as it is stored: four Parquet tables in a folder."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

type Schema = dict[str, Any]

ENTITIES: Schema = dict.fromkeys(
    ("id", "kind", "name", "description", "began", "ended", "country", "sources"), pl.String
)
EDGES: Schema = dict.fromkeys(("subject", "relation", "object", "began", "ended"), pl.String)
LINKS: Schema = dict.fromkeys(("source_id", "entity", "how"), pl.String)
UNSETTLED: Schema = {
    **dict.fromkeys(("name", "kind", "problem"), pl.String),
    "candidates": pl.List(pl.String),
    "in_catalogue": pl.Boolean,
}


class Graph(NamedTuple):
    entities: pl.DataFrame
    edges: pl.DataFrame
    links: pl.DataFrame
    """Each id of a file that became another entity, and how: by id, name or works, or settled."""
    unsettled: pl.DataFrame
    """Names that fit several things, or whose sources disagree."""

    @classmethod
    def read(cls, folder: Path) -> Graph:
        return cls(
            *(pl.read_parquet(folder / f"{name}.parquet", glob=False) for name in cls._fields)
        )

    def write(self, folder: Path) -> None:
        for name, table in zip(self._fields, self, strict=True):
            table.write_parquet(folder / f"{name}.parquet")


def conform(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """With all the schema's columns, in its order."""
    return pl.concat([pl.DataFrame(schema=schema), rows], how="diagonal").select(*schema)
