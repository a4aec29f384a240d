"""The settings of the knowledge graph."""

from pydantic import Field

from itemrec_assets.project.section import Section


class KnowledgeSettings(Section):
    """Facts about the music, which join the catalogue in one graph."""

    paths: tuple[str, ...] = ()
    """Files, folders or globs: RDF, entity and edge tables, or MusicBrainz artists."""
    encoding: str = "utf-8"
    """Of the CSV files among them."""
    settle: dict[str, str] = Field(default_factory=dict)
    """Settles a name that `itemrec about --unsettled` lists, as { "ID" = "what it is" }.
    That is an artist's name, a track id or another entity's id; or "" for none of its namesakes.
    """
