"""The talk's three similarity functions, shared by their evaluation and by queries."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Function = Literal["dot", "cosine", "limited"]
FUNCTIONS: tuple[Function, ...] = get_args(Function)

type Floats = NDArray[np.float32]


def similarity(function: Function, products: Floats, seed: Floats, other: Floats) -> Floats:
    """From the inner products u.v, and the lengths of the seeds u and of the other vectors v."""
    if function == "dot":
        return products
    divisor = seed * (other if function == "cosine" else np.maximum(seed, other))
    return np.divide(products, np.maximum(divisor, np.finfo(np.float32).tiny))
