"""The routes for search and the knowledge graph. No SQL is taken here: only the short forms."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, create_model

from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.graph.forms import FORMS
from itemrec_assets.serving.graph.panel import Panel
from itemrec_assets.serving.http.shapes import (
    ListQuery,
    Name,
    Names,
    Problem,
    json_reply,
    recommender_of,
)
from itemrec_assets.serving.search.query import Suggestion
from itemrec_assets.serving.search.schema import Kind
from itemrec_assets.serving.search.text import MAX_CHARACTERS

router = APIRouter(tags=["search and facts"], responses={"4XX": {"model": Problem}})

Few = Annotated[int, Query(ge=1, le=100)]


class SearchQuery(ListQuery):
    text: str = Field("", max_length=MAX_CHARACTERS, description="Names, tags and facts")
    like: Names = Field([], description="A taste: tracks, artists and tags, as for radio")
    kind: Kind = Field("track", description="An artist or an album comes as its best known track")
    top: bool = Field(False, description="Only each artist's three most listened tracks")


_forms: dict[str, Any] = {
    name: (Name | None, Field(None, description=f"{form.takes}. {form.help}"))
    for name, form in FORMS.items()
}
PlaylistQuery: Any = create_model(
    "PlaylistQuery",
    __base__=ListQuery,
    like=(Names, Field([], description="Order by closeness to these")),
    **_forms,
)


@router.get("/search", response_model=list[Hit])
def search(request: Request, query: Annotated[SearchQuery, Query()]) -> Response:
    """Tracks by text, fields and taste."""
    return query.reply(request, recommender_of(request).search(**query.keywords()))


@router.get("/suggest", response_model=list[Suggestion])
def suggest(
    request: Request, text: Annotated[str, Query(max_length=MAX_CHARACTERS)], n: Few = 10
) -> Response:
    """Tracks, artists and albums for a name that is still being typed."""
    return json_reply(recommender_of(request).suggest(text, n))


@router.get("/about", response_model=Panel)
def about(request: Request, name: Annotated[Name, Query()], n: Few = 10) -> Response:
    """What is known of an artist, a person, an album, a track, a label, a genre or a place."""
    return json_reply(recommender_of(request).about(name, n))


@router.get("/playlist", response_model=list[Hit])
def playlist(request: Request, query: Annotated[PlaylistQuery, Query()]) -> Response:
    """Tracks that pass all the graph queries given."""
    return query.reply(request, recommender_of(request).playlist(**query.keywords()))
