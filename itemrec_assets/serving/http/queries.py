"""The routes for similar tracks, radio and personal lists."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.http.shapes import (
    Filtered,
    Ids,
    ListQuery,
    Name,
    Names,
    Problem,
    QueryString,
    json_reply,
    recommender_of,
)
from itemrec_assets.serving.radio import EXPLORE
from itemrec_assets.serving.resolve import Unresolved
from itemrec_assets.serving.similar import Similarity

router = APIRouter(tags=["music"], responses={"4XX": {"model": Problem}})

QUICK = 50  # tracks; a longer list outruns the served one


class SimilarQuery(ListQuery):
    seed: Name = Field(description="A track's id or name, or an artist's name")
    similarity: Similarity = "served"


class SimilarBatch(Filtered):
    seeds: Names
    n: int = Field(20, ge=1, le=100)
    similarity: Similarity = "served"


class BatchAnswer(BaseModel):
    seed: str
    tracks: list[Hit]
    error: Problem | None = None


class RadioQuery(ListQuery):
    like: Names = Field(description="Tracks, artists and tags, such as `Prince^2` or `tag:funk`")
    dislike: Names = Field([], description="Written like `like`")
    played: Ids = Field([], description="What the station has played, oldest first")
    explore: float = Field(EXPLORE, ge=0, le=1, description="From the familiar to the unknown")
    shuffle: int = Field(0, description="Each number explores differently")


class UserQuery(ListQuery):
    user: Name | None = Field(None, description="May be left out if there is just one")
    history: Ids = Field([], description="In place of a user: liked tracks, oldest first")
    rediscover: bool = Field(False, description="Known tracks, not played for a while")


class TracksQuery(BaseModel):
    ids: Ids


SIMILAR = QueryString(SimilarQuery)


@router.get("/similar", response_model=list[Hit], openapi_extra=SIMILAR.openapi)
async def similar(request: Request) -> Response:
    """Tracks like a track or, for an artist, the best known track of each similar artist."""
    query = SIMILAR.read(request)
    answer = partial(recommender_of(request).similar, **query.keywords())
    # Reading a served list takes less time than handing the work to a thread would.
    quick = query.similarity == "served" and query.n <= QUICK and not (query.tag or query.year)
    return query.reply(request, answer() if quick else await run_in_threadpool(answer))


@router.post("/similar/batch", response_model=list[BatchAnswer])
def similar_batch(request: Request, query: SimilarBatch) -> Response:
    """One answer a seed, in order. A seed that is unknown or ambiguous does not fail the others."""
    answer = partial(recommender_of(request).similar, **query.keywords("seeds"))
    answers = []
    for seed in query.seeds:
        try:
            answers.append(BatchAnswer(seed=seed, tracks=answer(seed=seed)))
        except Unresolved as error:
            answers.append(BatchAnswer(seed=seed, tracks=[], error=Problem.of(error)))
    return json_reply(answers)


@router.get("/radio", response_model=list[Hit])
def radio(request: Request, query: Annotated[RadioQuery, Query()]) -> Response:
    """What a station plays next. The server keeps no state: send the whole station each time."""
    return query.reply(request, recommender_of(request).radio(**query.keywords()))


@router.post("/radio", response_model=list[Hit])
def radio_by_post(request: Request, query: RadioQuery) -> Response:
    """The same, for a station too long for a URL."""
    return radio(request, query)


@router.get("/for-user", response_model=list[Hit])
def for_user(request: Request, query: Annotated[UserQuery, Query()]) -> Response:
    """New tracks for a known user or for a history, each with its reason."""
    reply = query.reply(request, recommender_of(request).for_user(**query.keywords()))
    reply.headers["Cache-Control"] = "no-store"
    return reply


@router.post("/for-user", response_model=list[Hit])
def for_user_by_post(request: Request, query: UserQuery) -> Response:
    """The same, for a history too long or too private for a URL."""
    return for_user(request, query)


@router.get("/track")
def track(request: Request, name: Annotated[Name, Query()]) -> Hit:
    """The track with this id or name."""
    return recommender_of(request).track(name)


@router.post("/tracks", response_model=list[Hit | None])
def tracks(request: Request, query: TracksQuery) -> Response:
    """The track for each id, in order; null for one that is unknown or withdrawn."""
    return json_reply(recommender_of(request).tracks(query.ids))
