"""Whether numba has anywhere to keep what it compiles."""

import logging
from functools import cache

import numba


@cache
def can_be_kept() -> bool:
    """Beside the source, or in the user's cache folder. A read-only container may have neither."""
    try:
        numba.njit(cache=True)(lambda: None)
    except RuntimeError:
        logging.getLogger(__name__).warning(
            "Kernels are compiled anew by each run. To keep them, set NUMBA_CACHE_DIR to a folder."
        )
        return False
    return True
