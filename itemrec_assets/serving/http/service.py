"""The routes about the server itself."""

from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from itemrec_assets.serving.http.shapes import recommender_of

router = APIRouter(tags=["service"])


@router.get("/health")
async def health(request: Request) -> dict[str, str]:
    """The version that is being served. It needs no token."""
    return {"status": "ok", "version": recommender_of(request).model().version}


@router.get("/model")
def model(request: Request) -> dict[str, Any]:
    """The served version's manifest: its data, settings and figures."""
    return recommender_of(request).model().manifest


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)
