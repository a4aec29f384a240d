"""Linear algebra on matrices with a row for each track or listener, in blocks on every thread."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.kernels.threads import map_threads, spans

type Tall = NDArray[np.float32]

LARGE = 2_000_000
"""Past this many positives, `impl` and `svd` leave their libraries' solvers for block methods."""
ROWS_A_TASK = 1 << 12
TASKS_A_THREAD = 16  # whose results wait to be added up


def random_rows(count: int, columns: int, random: np.random.Generator) -> Rows:
    """Uniform in [0, 1), as one draw of the whole would give, without a second copy."""
    rows = Rows(count, columns)
    for span in spans(count, ROWS_A_TASK):
        block = rows.array[span, :columns]
        block[:] = random.random(block.shape, np.float32)
    return rows


def map_rows(work: Callable[[slice], object], rows: int, threads: int) -> None:
    with threadpool_limits(1, "blas"):
        map_threads(work, spans(rows, ROWS_A_TASK), threads)


def principal_axes(matrix: Tall, threads: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The eigenvalues of M'M, largest first, and its eigenvectors as columns."""

    def gram(span: slice) -> NDArray[np.float64]:
        block = matrix[span].astype(np.float64)
        return block.T @ block

    tasks = spans(len(matrix), ROWS_A_TASK)
    rounds = (tasks[some] for some in spans(len(tasks), TASKS_A_THREAD * threads))
    with threadpool_limits(1, "blas"):
        grams = (each for some in rounds for each in map_threads(gram, some, threads))
        squares, axes = np.linalg.eigh(sum(grams))
    return np.maximum(squares[::-1], 0), axes[:, ::-1]


def transform(matrix: Tall, square: NDArray[np.float64], threads: int) -> None:
    """M = M @ square, in place."""
    right = square.astype(np.float32)
    map_rows(lambda span: np.copyto(matrix[span], matrix[span] @ right), len(matrix), threads)
