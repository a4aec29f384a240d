"""Which tracks have one main artist."""

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.interactions.training import Training


def artist_numbers(training: Training) -> NDArray[np.int32]:
    """From 0, with no gaps. A track by nobody known stands alone."""
    artists, unknown = training.main_creator, training.main_creator < 0
    return np.where(unknown, artists.max() + unknown.cumsum(dtype=np.int32), artists)
