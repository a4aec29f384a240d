"""Half a sweep of implicit ALS (equation 1), by conjugate gradients as in Takacs et al. (2011).

A row x solves (Y'Y + lambda I + (alpha - 1) sum(y y')) x = alpha sum(y), where the sums are over
its positives. The caller turns both sides so that Y'Y is diagonal. That changes no inner product,
and spares each step a product with a square matrix, which is nearly all of its cost.
"""

from typing import Any

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import zero_row
from itemrec_assets.models.kernels.sums import sum_of_row
from itemrec_assets.models.kernels.vector import dot

STEPS = 3
SOLVED = 1e-20


@inlined
def times_system(v: Any, diagonal: Any, fixed: Any, positives: np.ndarray, alpha: Any) -> Any:
    product = zero_row(fixed)
    for i in positives:
        product += dot(fixed[i], v) * fixed[i]
    return diagonal[0] * v + (alpha - np.float32(1)) * product


@kernel
def solve_rows(
    solved: Any, fixed: Any, diagonal: Any, offsets: np.ndarray, columns: np.ndarray,
    alpha: np.float32, first: int, stop: int,
) -> None:  # fmt: skip
    """Improve these rows of `solved`. `diagonal` is one row: that of Y'Y + lambda I."""
    for row in range(first, stop):
        x, positives = solved[row], columns[offsets[row] : offsets[row + 1]]
        target = sum_of_row(fixed, offsets, columns, row)
        residual = alpha * target - times_system(x, diagonal, fixed, positives, alpha)
        direction, error = residual, dot(residual, residual)
        for _ in range(STEPS):
            if error < SOLVED:
                break
            product = times_system(direction, diagonal, fixed, positives, alpha)
            length = error / dot(direction, product)
            x += length * direction
            residual -= length * product
            earlier, error = error, dot(residual, residual)
            direction = residual + error / earlier * direction
        solved[row] = x
