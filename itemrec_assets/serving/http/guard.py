"""What is settled before a request is read: who may ask, and how much."""

import hmac
import ipaddress
import re

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from itemrec_assets.serving.http.page import FILES

MAX_QUERY = 16_000
OPEN_PATHS = frozenset({"/health", "/docs", "/openapi.json", *FILES})  # nothing of any listener
HOST = re.compile(r"(?:\[([^\]]*)\]|([^:]*))(?::\d+)?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        if self._token is None:
            # Any web page can point a name of its own at 127.0.0.1, and then read the answers.
            host = HOST.fullmatch(headers.get(b"host", b"").decode("latin-1"))
            if not (host and is_loopback(host[1] or host[2] or "")):
                return _refuse(403, "Ask for localhost, or give the server a token.")
        elif scope["path"] not in OPEN_PATHS:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if not (hmac.compare_digest(token, self._token) and scheme.lower() == b"bearer"):
                advice = "Send the server's token, as `Authorization: Bearer TOKEN`."
                return _refuse(401, advice, {"WWW-Authenticate": "Bearer"})
        if len(scope["query_string"]) > MAX_QUERY:
            return _refuse(414, f"A query string may have {MAX_QUERY:,} bytes. Use POST.")
        return None


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
