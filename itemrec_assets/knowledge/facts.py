"""What the graph says of each catalogue track: for the models, explanations and the index."""

from pathlib import Path

import polars as pl

from itemrec_assets.knowledge.graph import Graph

INCOMING = {"member_of": "member", "wrote": "writer", "produced": "producer"}
OUTGOING = {"released_on": "label", "comes_from": "place", "has_genre": "genre"}
ROLES = (*INCOMING.values(), *OUTGOING.values())
"""The most telling first. Awards are left out: they mark popularity, often after a cutoff."""


def track_facts(folder: Path) -> pl.DataFrame:
    """`track_id` and `facts`, a sorted list of tokens, for the tracks that have any."""
    facts = shared_facts(Graph.read(folder))
    role = pl.col("role") + ":"
    tokens = (role + pl.col("entity").str.strip_prefix(role)).sort()
    return facts.group_by("track_id").agg(facts=tokens).sort("track_id")


def shared_facts(graph: Graph) -> pl.DataFrame:
    """`track_id`, `role`, `entity` and its `name`, for facts that tell more than the artist does.

    An artist's fact must be shared with another artist, and a track's with another track.
    """
    facts = _inherited(graph, _roles(graph))
    spread = (
        pl.when(pl.col("holder").str.starts_with("artist:")).then("holder").otherwise("track_id")
    )
    facts = facts.filter(spread.n_unique().over("role", "entity") > 1)
    return _named(facts.select("track_id", "role", "entity").unique(), graph)


def search_facts(graph: Graph) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`genres` and `about`, by `track_id` and by the artist's `name`."""
    more = _outgoing(graph, {"based_in": "place", "won": "award"})
    roles = _named(pl.concat([_roles(graph), more]), graph)
    described = graph.entities.drop_nulls("description").select(
        holder="id", role=pl.lit("description"), entity="id", name="description"
    )
    genre = pl.col("role") == "genre"
    fields = {
        "genres": pl.col("name").filter(genre).unique().sort(),
        "about": pl.col("name").filter(~genre).unique().sort().str.join(" "),
    }
    # An artist's life story would make each of their tracks match nearly anything.
    own = described.filter(pl.col("holder").str.starts_with("track:"))
    tracks = _inherited(graph, pl.concat([roles, own])).group_by("track_id").agg(**fields)
    artists = pl.concat([roles, described]).filter(pl.col("holder").str.starts_with("artist:"))
    artists = artists.group_by(entity="holder").agg(**fields)
    return tracks, _named(artists, graph).drop("entity")


def _roles(graph: Graph) -> pl.DataFrame:
    """`holder` has `entity` in `role`. A member who also records alone is their own member."""
    incoming = graph.edges.filter(pl.col("relation").is_in(list(INCOMING))).select(
        holder="object", role=pl.col("relation").replace(INCOMING), entity="subject"
    )
    alone = incoming.filter(role="member").with_columns(holder="entity")
    return pl.concat([incoming, alone, _outgoing(graph, OUTGOING)]).unique()


def _outgoing(graph: Graph, roles: dict[str, str]) -> pl.DataFrame:
    return graph.edges.filter(pl.col("relation").is_in(list(roles))).select(
        holder="subject", role=pl.col("relation").replace(roles), entity="object"
    )


def _inherited(graph: Graph, facts: pl.DataFrame) -> pl.DataFrame:
    """Gives each catalogue track its own facts, its albums' and its artists'."""
    edges, holders = graph.edges, facts["holder"].unique()
    ways = pl.concat(
        [
            pl.DataFrame({"holder": holders, "track": holders}),
            edges.filter(relation="track_of").select(holder="object", track="subject"),
            edges.filter(relation="performed").select(holder="subject", track="object"),
        ]
    ).filter(pl.col("track").str.starts_with("track:"))
    ways = ways.select("holder", track_id=pl.col("track").str.strip_prefix("track:"))
    return facts.join(ways, on="holder")


def _named(rows: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    return rows.join(graph.entities.select("name", entity="id"), on="entity")
