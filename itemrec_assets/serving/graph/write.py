"""Writes the graph into a version: an indexed database, and each track's facts."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import polars as pl

from itemrec_assets.knowledge.catalogue import spelt
from itemrec_assets.knowledge.facts import ROLES, shared_facts
from itemrec_assets.knowledge.graph import Graph
from itemrec_assets.project.names import name_key
from itemrec_assets.serving.arrays import Groups, Texts
from itemrec_assets.serving.graph.database import DATABASE, FACTS

INDEXES = """
    CREATE INDEX entities_by_key ON entities (key) WHERE key IS NOT NULL;
    CREATE INDEX artists_by_start ON entities (kind, began_year)
        WHERE kind = 'person' OR kind = 'group';
    CREATE INDEX entities_by_end ON entities (ended_year) WHERE ended_year IS NOT NULL;
    CREATE INDEX edges_by_subject ON edges (subject, relation);
    CREATE INDEX edges_by_object ON edges (object, relation);
    CREATE INDEX edges_by_relation ON edges (relation);
    ANALYZE;
"""


def write_graph(folder: Path, graph: Graph, track_ids: pl.Series) -> None:
    _write_database(folder / DATABASE, graph)
    _write_facts(folder, graph, track_ids)


def _write_database(path: Path, graph: Graph) -> None:
    listed = pl.col("id").str.starts_with("track:")
    entities = graph.entities.with_columns(
        pl.col("began", "ended").str.head(4).cast(pl.Int32, strict=False).name.suffix("_year"),
        key=pl.when(~listed).then("name"),
    )
    tables = {
        "entities": entities.with_columns(key=spelt(entities["key"], name_key)),
        "edges": graph.edges,
        "unsettled": graph.unsettled.with_columns(pl.col("candidates").list.join("\n")),
    }
    with closing(sqlite3.connect(path)) as db:
        # The version is flushed and renamed as a whole, so the database needs no journal.
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        db.executescript(files(__package__).joinpath("schema.sql").read_text(encoding="utf-8"))
        for name, rows in tables.items():
            marks = ", ".join("?" * rows.width)
            db.executemany(f"INSERT INTO {name} VALUES ({marks})", rows.iter_rows())
        db.executescript(INDEXES)


def _write_facts(folder: Path, graph: Graph, track_ids: pl.Series) -> None:
    """Facts are numbered by role and then by rarity, so that the lowest is the most telling."""
    rows = shared_facts(graph).join(track_ids.to_frame().with_row_index("track"), on="track_id")
    facts = rows.group_by("role", "entity", "name").len()
    facts = facts.sort(pl.col("role").cast(pl.Enum(ROLES)), "len", "entity").with_row_index("fact")
    rows = rows.join(facts, on=["role", "entity"]).sort("fact")
    Texts.write(folder, f"{FACTS}_names", facts["role"] + ":" + facts["name"])
    Groups.write(folder, FACTS, rows["track"].to_numpy(), rows["fact"].to_numpy(), len(track_ids))
