"""One thread's working memory while it trains the factorization machine."""

from typing import Any, NamedTuple

import numpy as np

from itemrec_assets.models.kernels.rows import Rows, padded
from itemrec_assets.models.kernels.vector import LANES

WEIGHT, COUNT, SLOPE = range(3)


class Scratch(NamedTuple):
    block: int
    """Runs that share a pool of negatives."""
    drawn: np.ndarray
    """The contexts in the pool."""
    upcoming: np.ndarray
    """Those of the next block, drawn early so that their rows can be fetched."""
    pool: Any
    """A copy of the drawn contexts' rows."""
    groups: int
    """How many rows of 16 lanes it takes to give each negative a lane."""
    places: Any
    """0, 1, 2 and so on, in those lanes."""
    slopes: Any
    """p dL/dy in those lanes, for each run of the block."""
    sums: Any
    """q for each run of the block."""
    pairs: Any
    """Rows WEIGHT, COUNT and SLOPE, with a lane for each pair of the run."""
    partials: Any
    """Inner products whose lanes are yet to be summed."""
    common: Any
    """The gradients that common features gather over the block."""

    @classmethod
    def empty(cls, width: int, block: int, pool: int, common: int) -> Scratch:
        lanes = padded(pool)
        return cls(
            block=block,
            drawn=np.zeros(pool, np.int64),
            upcoming=np.zeros(pool, np.int64),
            pool=Rows(pool, width),
            groups=lanes // LANES if pool else 0,
            places=Rows.of(np.arange(lanes).reshape(-1, LANES)),
            slopes=Rows(block * lanes // LANES, LANES),
            sums=Rows(block, width),
            pairs=Rows(3, LANES),
            partials=Rows(lanes, LANES),
            common=Rows(common, width),
        )
