"""A sparse matrix of ones, such as listeners x tracks, times a dense one."""

from typing import Any

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import prefetch, zero_row

AHEAD = 8


@inlined
def sum_of_row(dense: Any, offsets: np.ndarray, columns: np.ndarray, row: int) -> Any:
    """One row of the product. It also starts to fetch what the next will need."""
    total = zero_row(dense)
    for entry in range(offsets[row], offsets[row + 1]):
        prefetch(dense, columns[min(entry + AHEAD, len(columns) - 1)])
        total += dense[columns[entry]]
    return total


@kernel
def multiply_rows(
    out: Any, dense: Any, offsets: np.ndarray, columns: np.ndarray,
    kept: np.float32, first: int, stop: int,
) -> None:  # fmt: skip
    """out = sparse @ dense + kept * out, in these rows."""
    for row in range(first, stop):
        out[row] = sum_of_row(dense, offsets, columns, row) + kept * out[row]
