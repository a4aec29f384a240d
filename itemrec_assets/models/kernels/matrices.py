"""Checks a caller's sparse matrices, and puts them in the one form that kernels read."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

MAX_ROWS = np.iinfo(np.int32).max
COMMON_SHARE = 1 / 16
"""A feature is common if this share of the pairs have it."""


class Features(NamedTuple):
    """The features of each track, as compressed sparse rows, numbered from the most used."""

    offsets: np.ndarray
    ids: np.ndarray
    values: np.ndarray
    columns: int
    common: int
    """Ids below this are on so many tracks that threads would fight over their rows."""


def read_counts(cooccurrences: Any) -> sparse.csr_array:
    check_matrix("cooccurrences", cooccurrences)
    if cooccurrences.shape[0] != cooccurrences.shape[1]:
        raise ValueError(f"cooccurrences must be tracks x tracks, not {cooccurrences.shape}")
    counts = canonical(cooccurrences)
    if not counts.nnz:
        raise ValueError("cooccurrences holds no pair to learn from")
    least, most = counts.data.min(), counts.data.max()
    if not 0 <= least <= most < np.inf:
        found = least if least < 0 else most
        raise ValueError(f"cooccurrences must be finite counts of 0 or more, but holds {found}")
    return counts


def read_features(features: Any, pairs_of_track: np.ndarray) -> Features:
    """A NaN is a missing value. A column that exceeds 1 in size is scaled down to that."""
    if features is None:
        features = sparse.csr_array((len(pairs_of_track), 0))
    check_matrix("features", features)
    if features.shape[0] != len(pairs_of_track):
        raise ValueError(
            f"features must have a row for each of the {len(pairs_of_track)} tracks, "
            f"not {features.shape[0]} rows"
        )
    matrix = canonical(features).copy()
    if np.isinf(matrix.data).any():
        raise ValueError("features holds an infinite value; use NaN for a missing one")
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    columns = matrix.shape[1]
    # A column's unit means nothing to equation 2, but it would decide the size of every step.
    scales = np.ones(columns, np.float32)
    np.maximum.at(scales, matrix.indices, np.abs(matrix.data))
    uses = np.bincount(matrix.indices, np.repeat(pairs_of_track, np.diff(matrix.indptr)), columns)
    ranks = np.empty(columns, np.int32)
    ranks[np.argsort(-uses, kind="stable")] = np.arange(columns)
    return Features(
        offsets=matrix.indptr.astype(np.int64),
        ids=ranks[matrix.indices],
        values=matrix.data / scales[matrix.indices],
        columns=columns,
        common=int((uses >= COMMON_SHARE * pairs_of_track.sum()).sum()),
    )


def check_matrix(name: str, matrix: Any) -> None:
    if not sparse.issparse(matrix) or matrix.ndim != 2:
        raise ValueError(
            f"{name} must be a two-dimensional SciPy sparse matrix, not {type(matrix).__name__}; "
            "convert it with scipy.sparse.csr_array"
        )
    if matrix.dtype.kind not in "buif":
        raise ValueError(f"{name} must hold real numbers, not {matrix.dtype}")
    if max(matrix.shape) > MAX_ROWS:
        raise ValueError(f"{name} may have at most {MAX_ROWS} rows and columns")


def canonical(matrix: Any) -> sparse.csr_array:
    """Sorted float32 rows without duplicates or zeros. It may share the caller's memory."""
    if matrix.format == "csr":
        matrix = sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
        matrix.check_format()
    if not (matrix.format == "csr" and matrix.has_canonical_format):
        # Wide sums neither overflow a small type nor show the order of the duplicates.
        cells = matrix.tocoo()
        matrix = sparse.csr_array((cells.data.astype(np.float64), cells.coords), cells.shape)
    with np.errstate(over="ignore"):  # callers refuse the infinity
        values = np.ascontiguousarray(matrix.data, np.float32)
    matrix = sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
    if (values == 0).any():
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    return matrix
