"""How long a query takes."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def milliseconds(query: Callable[[Any], object], questions: Sequence[object]) -> np.ndarray:
    """The median and the 95th percentile, after one answer that is not timed."""
    query(questions[-1])
    times = []
    for question in questions:
        began = time.perf_counter()
        query(question)
        times.append(time.perf_counter() - began)
    return np.percentile(times, [50, 95]) * 1000
