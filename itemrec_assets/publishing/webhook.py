"""Telling somebody when a run fails or its model is held back."""

import json
import logging
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException

from itemrec_assets.project.errors import HeldBack
from itemrec_assets.project.layout import Project

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10


@contextmanager
def announcing_failure(project: Project) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # of any kind, and raised again
        if address := project.settings.refresh.webhook:
            _post(address, project, error)
        raise


def _post(address: str, project: Project, error: Exception) -> None:
    status, news = "failed", f"The run failed. {error}"
    if isinstance(error, HeldBack):
        status, news = "held_back", str(error)
    text = f"itemrec {project.root.name}: {news}"
    body = {"status": status, "project": project.root.name, "reason": str(error), "text": text}
    request = urllib.request.Request(
        address, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    try:
        urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS).close()
    except (OSError, HTTPException) as fault:
        # Not the address, which often holds a secret.
        logger.warning("refresh.webhook could not be called: %s", fault)
