"""`itemrec serve`."""

import logging
import socket
from contextlib import suppress
from pathlib import Path

import uvicorn
from threadpoolctl import threadpool_limits

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.http.app import create_app
from itemrec_assets.serving.http.guard import is_loopback
from itemrec_assets.serving.recommender import Recommender

log = logging.getLogger(__name__)


def run_server(
    folder: Path, host: str, port: int, token: str | None, dagster_url: str | None = None
) -> None:
    if not token and not is_loopback(host):
        raise ItemrecError(
            f"Serving on {host!r} needs a token, since personal lists reveal what people listened"
            " to. Set ITEMREC_TOKEN to a long random secret."
        )
    if dagster_url and not dagster_url.startswith(("http://", "https://")):
        raise ItemrecError(f"--dagster-url is {dagster_url!r}. Begin it with http:// or https://.")
    recommender = Recommender.open(folder, preload=True)
    app = create_app(recommender, token, dagster_url)
    # No access log: it would be a record of who asked for what.
    config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", ws="none")
    # Requests run side by side already, so BLAS's own threads would only compete with them.
    with _listen(host, port) as listener, threadpool_limits(1, "blas"):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        version = recommender.model().version
        log.info("Serving version %s at %s (the page; API documentation: /docs)", version, address)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise ItemrecError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --host or --port."
        ) from error
