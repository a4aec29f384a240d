"""Puts the API together. A new group of routes is a module with a `router`, listed in ROUTERS."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.http import discovery, explore, page, queries, service
from itemrec_assets.serving.http.guard import Guard
from itemrec_assets.serving.http.metrics import Timer, new_registry
from itemrec_assets.serving.http.shapes import Problem, json_reply
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.resolve import Ambiguous, NotFound

ROUTERS = [queries.router, discovery.router, service.router, explore.router, page.router]
MAX_BODY = 1_000_000
STATUSES: dict[type[ItemrecError], int] = {NotFound: 404, Ambiguous: 409}


def create_app(
    recommender: Recommender, token: str | None = None, dagster_url: str | None = None
) -> FastAPI:
    """Without a token, it answers only requests that are addressed to loopback."""
    app = FastAPI(
        title="itemrec",
        summary="More like this, radio and search, from listening logs.",
        version=version("itemrec"),
        redoc_url=None,
        max_body_size=MAX_BODY,
        exception_handlers={ItemrecError: _refused, RequestValidationError: _invalid},
    )
    app.state.recommender = recommender
    app.state.local = not token
    app.state.dagster_url = dagster_url
    app.state.registry = new_registry(recommender)
    for router in ROUTERS:
        app.include_router(router)
    app.add_middleware(Guard, token=token)
    app.add_middleware(Timer, registry=app.state.registry)
    if token:  # so that the documentation page offers to send it
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    return app


async def _refused(request: Request, error: ItemrecError) -> Response:
    return json_reply(Problem.of(error), STATUSES.get(type(error), 422))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """Names the fields at fault, and does not send their contents back."""
    faults = (f"{'.'.join(map(str, each['loc']))!r}: {each['msg']}" for each in error.errors()[:5])
    return json_reply(Problem(detail="; ".join(faults)), 422)
