"""Latent vectors with their biases, and AdaGrad with one rate a vector (section 2.3).

A row holds a vector v, zeros as padding, and a tail of three numbers: the sums of squared gradients
of v and of the bias w, and w itself. One fetch brings all that a step needs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import Rows, width_of
from itemrec_assets.models.kernels.sampling import GOLDEN, mix, random_bits
from itemrec_assets.models.kernels.vector import dot, with_tail

TAIL = 3
SQUARES, BIAS_SQUARES, BIAS = 3, 2, 1
"""Places in a row, counted from its end."""

FIRST_SQUARES = np.float32(0.1)
"""Where each sum starts, so that a faint first gradient does not take a full step."""
BIAS_PACE = np.float32(0.1)
"""A bias is one number, and would outrun a vector that spreads the same step over many."""
INITIAL_NORM = 0.5
"""Shorter vectors all set off in the same few directions, which costs recall."""


class Rates(NamedTuple):
    learning: np.float32
    l2: np.float32
    l2_bias: np.float32


@inlined
def tail(rows: Any, i: int, place: int) -> np.float32:
    return rows[i, width_of(rows) - place]


@inlined
def vector(rows: Any, i: int) -> Any:
    return with_tail(rows[i], (0, 0, 0))


@inlined
def descend(
    rows: Any, i: int, gradient: Any, bias_gradient: np.float32, touches: np.float32, rates: Rates
) -> None:
    """One step on row i. Each touch by a pair adds the gradient of equation 3's penalties."""
    v, w = rows[i], tail(rows, i, BIAS)
    gradient = with_tail(gradient + touches * rates.l2 * v, (0, 0, 0))
    bias_gradient += touches * rates.l2_bias * w
    squares = tail(rows, i, SQUARES) + dot(gradient, gradient)
    bias_squares = tail(rows, i, BIAS_SQUARES) + bias_gradient * bias_gradient
    v -= rates.learning / math.sqrt(FIRST_SQUARES + squares) * gradient
    w -= BIAS_PACE * rates.learning / math.sqrt(FIRST_SQUARES + bias_squares) * bias_gradient
    rows[i] = with_tail(v, (squares, bias_squares, w))


@kernel
def initialize(rows: Any, chosen: np.ndarray, factors: int, bias: float, state: np.ndarray) -> None:
    """Give the chosen rows this bias, and uniform noise in vectors about INITIAL_NORM long."""
    scale = np.float32(INITIAL_NORM * math.sqrt(3 / factors) / 2**31)
    for i in chosen:
        bits = random_bits(state)
        for j in range(factors):
            rows[i, j] = scale * np.float32(np.int32(mix(bits + np.uint64(j) * GOLDEN)))
        rows[i, width_of(rows) - BIAS] = bias


def latent_rows(count: int, factors: int) -> Rows:
    return Rows(count, factors + TAIL)
