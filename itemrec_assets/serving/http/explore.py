"""The routes that only the page needs. They change with it, so the API's schema omits them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from itemrec_assets.serving.arrays import NONE
from itemrec_assets.serving.explore import dots
from itemrec_assets.serving.explore.examples import examples
from itemrec_assets.serving.explore.overview import overview
from itemrec_assets.serving.explore.reasons import explain
from itemrec_assets.serving.explore.rivals import rival_lists
from itemrec_assets.serving.explore.tags import tags_of
from itemrec_assets.serving.graph.reasons import explained
from itemrec_assets.serving.http.queries import SimilarQuery, TracksQuery
from itemrec_assets.serving.http.shapes import Name, json_reply, recommender_of
from itemrec_assets.serving.playback import MEDIA_TYPES, audio_file
from itemrec_assets.serving.resolve import NotFound, resolve, resolve_available
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.similar import similar_tracks

router = APIRouter(prefix="/explore", include_in_schema=False)

Asked = Annotated[Name, Query()]


@router.get("/overview")
def beginning(request: Request) -> Response:
    return json_reply(overview(recommender_of(request).model()))


@router.get("/dagster")
async def dagster(request: Request) -> Response:
    """The address of the Dagster UI."""
    return json_reply(request.app.state.dagster_url)


@router.get("/forms")
def forms(request: Request) -> Response:
    return json_reply(examples(recommender_of(request).model()))


@router.get("/track")
def track(request: Request, name: Asked) -> Response:
    """A track, with what its page says of it."""
    model = recommender_of(request).model()
    catalogue, number = model.catalogue, resolve_available(model, name, ["track"]).number
    stored, artist = model.exhibits.map, int(catalogue.artist_of[number])
    return json_reply(
        {
            "track": catalogue.describe(number),
            "artist": None if artist == NONE else catalogue.artists.names[artist],
            "listeners": int(catalogue.listeners[number]),
            "tags": catalogue.tags.names.take(tags_of(model, number)),
            "mapped": stored is not None and number in stored.tracks,
            "sound": model.audio is not None and bool(model.audio.known[number]),
        }
    )


@router.get("/neighbours")
def neighbours(request: Request, query: Annotated[SimilarQuery, Query()]) -> Response:
    """`/similar` for a track, with every reason for each neighbour."""
    recommender = recommender_of(request)
    model = recommender.model()
    seed = resolve(model, query.seed, ["track"]).number
    rules = Rules(**query.keywords("seed", "n", "similarity"))
    hits = similar_tracks(model, seed, query.n, query.similarity, rules, recommender.probes)
    return json_reply(explain(model, seed, explained(model, hits, seed)))


@router.get("/rivals")
def rivals(request: Request, seed: Asked, n: Annotated[int, Query(ge=1, le=100)] = 20) -> Response:
    """The lists of the models of the latest split."""
    model = recommender_of(request).model()
    return json_reply(
        {
            "split": (model.manifest.get("comparison") or {}).get("split"),
            "stored": list(model.exhibits.rivals),
            "lists": rival_lists(model, resolve(model, seed, ["track"]).number, n),
        }
    )


@router.get("/map")
def whole_map(request: Request) -> Response:
    return json_reply(dots.dots(recommender_of(request).model()))


@router.get("/map/find")
def find_on_map(request: Request, name: Asked) -> Response:
    return json_reply(dots.find(recommender_of(request).model(), name))


@router.post("/playable")
def playable(request: Request, query: TracksQuery) -> Response:
    """Those of the ids that have a file."""
    model = recommender_of(request).model()
    return json_reply([track_id for track_id in query.ids if audio_file(model, track_id)])


@router.get("/audio")
def audio(request: Request, id: Asked) -> Response:
    """A catalogue track's file, whole or by the range that the request names."""
    if not (file := audio_file(recommender_of(request).model(), id)):
        raise NotFound(f"This server has no audio file for {id!r}.")
    # No other site's page may play it.
    headers = {"Cross-Origin-Resource-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}
    return FileResponse(file, media_type=MEDIA_TYPES[file.suffix.lower()], headers=headers)
