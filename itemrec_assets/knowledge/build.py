"""Builds the graph from the catalogue and the knowledge files."""

import logging
from pathlib import Path

import polars as pl

from itemrec_assets.knowledge.catalogue import COLUMNS, CatalogueGraph
from itemrec_assets.knowledge.graph import EDGES, ENTITIES, LINKS, UNSETTLED, Graph
from itemrec_assets.knowledge.linking import Linker
from itemrec_assets.knowledge.sources import read_statements
from itemrec_assets.knowledge.statements import Statements
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.knowledge import KnowledgeSettings

BYTES_A_TRACK = 1600

log = logging.getLogger(__name__)


def build_graph(
    catalogue: Path, settings: KnowledgeSettings, root: Path, out: Path, compute: Compute
) -> dict[str, int]:
    """Writes the tables of `Graph` into the folder `out`, and returns counts to show."""
    count = pl.scan_parquet(catalogue, glob=False).select(pl.len()).collect().item()
    compute.require(f"The graph of {count:,} tracks", count * BYTES_A_TRACK)
    statements = read_statements(settings, root, compute)
    tracks = pl.read_parquet(catalogue, columns=COLUMNS, glob=False)
    graph = _join(tracks, statements, settings.settle)
    out.mkdir(parents=True, exist_ok=True)
    graph.write(out)
    if doubtful := graph.unsettled["in_catalogue"].sum():
        log.info("Names in doubt: %d. `itemrec about --unsettled` lists them", doubtful)
    linked = graph.links["entity"].unique()
    kinds = graph.entities["kind"].value_counts().sort("kind")
    return {
        "entities": len(graph.entities),
        "edges": len(graph.edges),
        **{f"{kind} entities": count for kind, count in kinds.iter_rows()},
        **{
            f"catalogue {kind}s with facts": int(linked.str.starts_with(f"{kind}:").sum())
            for kind in ("artist", "album", "track")
        },
        "entities only mentioned": sum(
            statements.records[id] is stand_in
            for id, stand_in in statements.mentioned.items()
            if id in statements.records
        ),
        "names unsettled": len(graph.unsettled),
        **{
            f"not read in {file}: {what}": n
            for (file, what), n in statements.unread.most_common(10)
        },
    }


def catalogue_graph(tracks: pl.DataFrame) -> Graph:
    return _join(tracks, Statements(), {})


def _join(tracks: pl.DataFrame, statements: Statements, settle: dict[str, str]) -> Graph:
    catalogue = CatalogueGraph(tracks)
    links, unsettled = pl.DataFrame(schema=LINKS), pl.DataFrame(schema=UNSETTLED)
    if statements.records or settle:
        linker = Linker(statements, catalogue, settle)
        linker.link()
        links = pl.DataFrame(linker.links, LINKS, orient="row").unique().sort(*LINKS)
        unsettled = pl.DataFrame(linker.unsettled, UNSETTLED, orient="row")
    edges = pl.DataFrame(statements.edges, EDGES, orient="row")
    edges = _renamed(_renamed(edges, "subject", links), "object", links)
    edges = pl.concat([catalogue.edges(), edges.filter(pl.col("subject") != pl.col("object"))])
    # An edge that is stated both with and without dates is one edge.
    dated = pl.col("began").is_not_null() | pl.col("ended").is_not_null()
    edges = edges.filter(dated | ~dated.any().over("subject", "relation", "object"))
    return Graph(
        _merged(pl.concat([catalogue.entities(), _renamed(_described(statements), "id", links)])),
        edges.unique().sort(*EDGES),
        links,
        unsettled.sort(~pl.col("in_catalogue"), "name", "kind", "problem"),
    )


def _described(statements: Statements) -> pl.DataFrame:
    rows = [
        (r.id, r.kind, r.plain_name, r.description, r.began, r.ended, r.country, r.source)
        for r in statements.records.values()
    ]
    texts = pl.col("name", "description").str.normalize("NFC")
    return pl.DataFrame(rows, ENTITIES, orient="row").with_columns(texts)


def _renamed(rows: pl.DataFrame, column: str, links: pl.DataFrame) -> pl.DataFrame:
    """A row for each entity that the id in `column` became."""
    joined = rows.join(
        links, left_on=column, right_on="source_id", how="left", maintain_order="left_right"
    )
    return joined.with_columns(pl.coalesce("entity", column).alias(column)).select(rows.columns)


def _merged(rows: pl.DataFrame) -> pl.DataFrame:
    """One row an id. The first source to speak, which is the catalogue, is believed."""

    def fullest(column: str) -> pl.Expr:
        known = pl.col(column).drop_nulls()
        return known.filter(known.str.starts_with(known.first())).max()

    kind = pl.col("kind")
    shared = rows["id"].is_duplicated()
    merged = rows.filter(shared).group_by("id").agg(
        pl.coalesce(kind.filter(~kind.is_in(["artist", "other"])).first(), kind.first()),
        pl.col("name").first(),
        pl.col("description").sort_by(pl.col("description").str.len_chars()).last(),
        fullest("began"),
        fullest("ended"),
        pl.col("country").drop_nulls().first(),
        pl.col("sources").unique(maintain_order=True).str.join(", "),
    )  # fmt: skip
    return pl.concat([rows.filter(~shared), merged]).sort("id")
