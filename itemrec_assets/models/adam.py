"""Adam, for the small networks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

WARM_UP = 30  # steps


class Adam:
    """Changes the weights in place. The rate rises at first, and falls to zero by the last step."""

    def __init__(self, weights: Sequence[NDArray[np.float32]], rate: float, steps: int) -> None:
        self._weights, self._rate, self._steps, self._step = weights, rate, steps, 0
        self._moments = [(np.zeros_like(w), np.zeros_like(w)) for w in weights]

    def step(self, gradients: Sequence[NDArray[np.float32]]) -> float:
        """Returns the rate that it used, by which a caller scales its weight decay."""
        self._step = step = self._step + 1
        rate = self._rate * min(step / WARM_UP, 1) * (1 - (step - 1) / self._steps)
        for weight, gradient, moments in zip(self._weights, gradients, self._moments, strict=True):
            first, second = moments
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 + 1e-20 - second)
            weight -= rate * first / np.sqrt(second / (1 - 0.99**step))
        return rate
