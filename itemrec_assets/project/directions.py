"""Vectors as directions. NumPy alone, since the trainers and the server both use it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[Any]  # float32, which arithmetic keeps though its type stubs do not

SAMPLE_A_CENTRE = 40
ROUNDS = 6
BLOCK = 4096


def lengths_of(vectors: Floats) -> Floats:
    """Along the last axis, with no copy of the vectors."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Floats, out: Floats | None = None) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero. `out` may be `vectors` itself."""
    lengths = lengths_of(vectors)[..., None]
    return np.divide(vectors, np.where(lengths > 0, lengths, 1), out=out)


def learn_centres(vectors: Floats, count: int) -> Floats:
    """Spherical k-means on a sample. There must be `count` vectors or more."""
    chosen = np.random.default_rng(0).permutation(len(vectors))[: count * SAMPLE_A_CENTRE]
    sample = unit(vectors[chosen])
    centres = sample[:count]
    for _ in range(ROUNDS):
        blocks = (sample[start : start + BLOCK] for start in range(0, len(sample), BLOCK))
        nearest = np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])
        sums = np.stack([np.bincount(nearest, column, count) for column in sample.T], axis=1)
        centres = unit(sums + 1e-3 * centres).astype(np.float32)  # an empty cell stays put
    return centres
