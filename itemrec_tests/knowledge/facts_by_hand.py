"""Small graphs from invented files."""

from datetime import date

import polars as pl

from itemrec_assets.knowledge.build import build_graph
from itemrec_assets.knowledge.graph import Graph
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.knowledge import KnowledgeSettings

PREFIXES = """@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
MUSICBRAINZ = "id,name,type,country,begin_date,end_date,begin_area_name,area_name\n"
TRACKS = [
    ("t1", "Low Tide", "Harbour", "Salt"),
    ("t2", "Low Tide - 2011 Remaster", "Harbour", "Best Of"),
    ("t3", "Gulls", "Harbour", "Salt"),
    ("t4", "Low Tide", "The Moths", None),
    ("t5", "Alone", "Ada Vell", None),
]


def build(folder, files, tracks=TRACKS, settle=None, released=date(1995, 1, 1), **more):
    """`files` maps a name to its text or bytes. Returns the graph and its counts."""
    catalogue = pl.DataFrame(tracks, ["track_id", "title", "artist", "album"], orient="row")
    catalogue.with_columns(
        pl.col("album").cast(pl.String), creators=pl.concat_list("artist"), release_date=released
    ).write_parquet(folder / "catalogue.parquet")
    for name, content in files.items():
        if name.endswith(".ttl"):
            content = PREFIXES + content
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    settings = KnowledgeSettings(paths=tuple(files), settle=settle or {}, **more)
    out = folder / "graph"
    counts = build_graph(folder / "catalogue.parquet", settings, folder, out, Compute(1, 10**9))
    return Graph.read(out), counts


def entity(graph, id):
    return graph.entities.row(by_predicate=pl.col("id") == id, named=True)


def pairs(graph, relation):
    return set(graph.edges.filter(relation=relation).select("subject", "object").rows())
