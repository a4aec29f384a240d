"""The MP3 decoder prints notes on a damaged file, from C, and libsndfile has no switch for them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STANDARD_ERROR = 2


@contextmanager
def quiet_decoder() -> Iterator[None]:
    """Mutes the whole process's standard error, so `Recommender` leaves its host's alone."""
    sys.stderr.flush()
    kept = os.dup(STANDARD_ERROR)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), STANDARD_ERROR)
        yield
    finally:
        os.dup2(kept, STANDARD_ERROR)
        os.close(kept)
