"""What all routes share: the fields of a list's request with their limits, and the replies."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.formats import formatted
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.resolve import Unresolved

Name = Annotated[str, Field(min_length=1, max_length=400)]
Names = Annotated[list[Name], Field(max_length=100)]
Ids = Annotated[list[Name], Field(max_length=10_000)]

MEDIA_TYPES = {"csv": "text/csv", "m3u": "audio/x-mpegurl; charset=utf-8", "links": "text/plain"}


class Filtered(BaseModel):
    """The fields of `Rules`, and a count."""

    model_config = ConfigDict(extra="forbid")

    n: int = Field(20, ge=1, le=1000)
    exclude: Ids = Field([], description="Track ids to leave out")
    artist: Names = Field([], description="Only these artists")
    exclude_artist: Names = Field([], description="None of these artists")
    tag: Names = Field([], description="Only tracks with one of these tags")
    year: Name | int | None = Field(None, description="1994, 1990..1999, 1990.. or ..1999")
    per_artist: int | None = Field(None, ge=0, description="In any 20; 3 if unset, 0 for no cap")
    per_album: int | None = Field(None, ge=0, description="In any 20; 3 if unset, 0 for no cap")
    podcasts: bool | None = Field(None, description="Podcasts in place of music")

    def keywords(self, *left_out: str) -> dict[str, Any]:
        """The fields, as `Recommender` names them."""
        given = {name: value for name, value in self if name not in ("format", *left_out)}
        for name in ("artist", "exclude_artist", "tag"):
            given[f"{name}s"] = given.pop(name)
        return given


class ListQuery(Filtered):
    format: Literal["json", "csv", "m3u", "links"] = "json"

    def reply(self, request: Request, hits: Sequence[Hit]) -> Response:
        if self.format == "json":
            return json_reply([vars(hit) for hit in hits])
        if request.app.state.local:  # a path is of no use on another machine, and not its business
            text = formatted(hits, self.format, recommender_of(request).file_of)
        else:
            text = formatted(hits, self.format)
        return Response(text, media_type=MEDIA_TYPES[self.format])


class Problem(BaseModel):
    detail: str
    candidates: list[dict[str, str]] = Field(
        default=[],
        description="For an ambiguous or unknown name: each has a `name` to ask for, and a `label`",
    )

    @classmethod
    def of(cls, error: ItemrecError) -> Problem:
        if isinstance(error, Unresolved):
            return cls(detail=error.message, candidates=[c._asdict() for c in error.candidates])
        return cls(detail=str(error))


class QueryString[Fields: BaseModel]:
    """Reads a model from the URL, for a busy route: FastAPI's own way costs more than a query."""

    def __init__(self, fields: type[Fields]) -> None:
        schema = fields.model_json_schema()
        properties = schema["properties"].items()
        self._fields = fields
        self._lists = {name for name, field in properties if field.get("type") == "array"}
        self.openapi = {
            "parameters": [
                {
                    "name": name,
                    "in": "query",
                    "required": name in schema["required"],
                    "schema": field,
                }
                for name, field in properties
            ]
        }

    def read(self, request: Request) -> Fields:
        given = request.query_params
        values = {key: given.getlist(key) if key in self._lists else given[key] for key in given}
        try:
            return self._fields.model_validate(values)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None


def recommender_of(request: Request) -> Recommender:
    recommender: Recommender = request.app.state.recommender
    return recommender


def json_reply(content: object, status: int = 200) -> Response:
    """Skips FastAPI's check of the reply, which would cost more than the query."""
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")
