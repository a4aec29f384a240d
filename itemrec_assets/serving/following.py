"""Follows the published folder through new versions, rollbacks and withdrawals."""

import logging
import threading

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.versions import Published

log = logging.getLogger(__name__)


class Follower:
    """Threads may share one."""

    def __init__(self, published: Published, preload: bool) -> None:
        self._published, self._preload = published, preload
        self._lock = threading.Lock()
        self._marks = published.marks()
        self._model = self._open_current().without(published.withdrawn())

    def model(self) -> Model:
        if self._published.marks() != self._marks:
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
        if (marks := self._published.marks()) == self._marks:
            return  # another thread got here first
        model = self._model
        if marks[0] != self._marks[0]:
            try:
                model = self._open_current()
                log.info("Answering from version %s", model.version)
            except ItemrecError as error:
                log.warning("Still answering from version %s. %s", model.version, error)
        self._model = model.without(self._published.withdrawn())
        self._marks = marks
