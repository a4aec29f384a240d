"""The exact top n by inner product."""

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.lists import Lists, top_of_rows

BLOCK_CELLS = 1 << 24


def nearest(
    queries: NDArray[np.float32], items: NDArray[np.float32], n: int, threads: int
) -> Lists:
    """For each query, the n rows of `items` with the largest inner product; ties to the lower."""
    step = max(1, BLOCK_CELLS // max(1, len(items)))
    starts = range(0, max(1, len(queries)), step)
    return Lists.stack([top_of_rows(queries[i : i + step] @ items.T, n) for i in starts])
