"""Signs of life from long loops, without a line for every turn of a short one."""

import logging
import time

QUIET_SECONDS = 5

logger = logging.getLogger(__name__)
_last = time.monotonic()


def progress(message: str) -> None:
    global _last
    if time.monotonic() - _last >= QUIET_SECONDS:
        _last = time.monotonic()
        logger.info("  %s", message)
