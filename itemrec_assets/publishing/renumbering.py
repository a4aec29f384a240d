"""A track is its row, and the rows of one split or version are not those of the next."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.models.lists import NO_TRACK


def rows_in(table: pl.DataFrame, tracks: pl.DataFrame) -> NDArray[np.int32]:
    """Each of `tracks` as a row of `table`. One more entry at the end maps NO_TRACK to itself."""
    numbers = pl.int_range(len(table), dtype=pl.Int32, eager=True)
    rows = tracks["track_id"].replace_strict(table["track_id"], numbers, default=NO_TRACK)
    return np.append(rows.to_numpy(), NO_TRACK).astype(np.int32)
