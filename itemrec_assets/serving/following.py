"""Follows the published folder through new versions, rollbacks and withdrawals."""

import logging
import math
import threading
import time

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.versions import Published

log = logging.getLogger(__name__)

RETRY_SECONDS = 10  # a copy of the folder may bring the pointer before the version that it names


class Follower:
    """Threads may share one."""

    def __init__(self, published: Published, preload: bool) -> None:
        self._published, self._preload = published, preload
        self._lock = threading.Lock()
        self._marks, self._retry_at = published.marks(), math.inf
        self._model = self._open_current().without(published.withdrawn())

    def model(self) -> Model:
        if self._published.marks() != self._marks or time.monotonic() >= self._retry_at:
            with self._lock:
                self._refresh()
        return self._model

    def _open_current(self) -> Model:
        while True:
            version = self._published.require_current()
            try:
                model = Model(self._published, version)
            except (ItemrecError, OSError, ValueError, EOFError) as error:
                if self._published.current() != version:
                    continue  # it was replaced and pruned while being opened
                if isinstance(error, ItemrecError):
                    raise
                raise ItemrecError(
                    f"Version {version} in {self._published.folder} cannot be read ({error})."
                    " Copy it again, or return to another with `itemrec rollback`."
                ) from error
            if self._preload:
                threading.Thread(target=model.preload, daemon=True).start()
            return model

    def _refresh(self) -> None:
        marks, retry = self._published.marks(), time.monotonic() >= self._retry_at
        if marks == self._marks and not retry:
            return  # another thread got here first
        model, withdrawn = self._model, self._published.withdrawn()
        if marks[0] != self._marks[0] or retry:
            try:
                model, self._retry_at = self._open_current(), math.inf
                log.info("Answering from version %s", model.version)
            except ItemrecError as error:
                self._retry_at = time.monotonic() + RETRY_SECONDS
                log.warning("Still answering from version %s. %s", model.version, error)
        self._model = model.without(withdrawn)
        self._marks = marks
