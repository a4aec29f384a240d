"""Audio features as the table of tracks holds them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.features.audio.encoder import ROWS_AT_ONCE, SOURCES, Encoders
from itemrec_assets.project.directions import Floats


def having(tracks: pl.DataFrame, source: str) -> NDArray[np.bool_]:
    if source not in tracks:
        return np.zeros(len(tracks), bool)
    return (tracks[source].list.len() > 0).fill_null(False).to_numpy()


def having_any(tracks: pl.DataFrame, encoders: Encoders) -> NDArray[np.bool_]:
    """The tracks that one of the encoders can hear. There must be an encoder."""
    return np.any([having(tracks, source) for source in encoders], axis=0)


def features_of(tracks: pl.DataFrame, source: str, rows: NDArray[np.integer]) -> Floats:
    """Of rows that have this source. NaN is a gap."""
    table = tracks[source].gather(rows).explode().cast(pl.Float32).to_numpy()
    return np.where(np.isfinite(table), table, np.nan).reshape(len(rows), -1)


def audio_vectors(tracks: pl.DataFrame, encoders: Encoders) -> Floats:
    """Each track's direction by the first source that it has, or zeros.

    Its file comes first, so that a query with a copy of that file lands on the same spot.
    """
    width = max((encoder.direct.shape[1] for encoder in encoders.values()), default=0)
    vectors = np.zeros((len(tracks), width), np.float32)
    for source in reversed(SOURCES):
        rows = np.flatnonzero(having(tracks, source) & (source in encoders))
        for first in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[first : first + ROWS_AT_ONCE]
            vectors[some] = encoders[source].encode(features_of(tracks, source, some))
    return vectors
