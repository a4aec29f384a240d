"""Ways to turn a catalogue column into features.

Whatever is estimated here comes from the played tracks alone. A catalogue that was derived from a
log holds a never-played track only because it is played later, so counting it would be a leak.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.training import Mask

LIMIT = 3.0  # standard deviations; an outlier counts as this far out
IQR_OF_NORMAL = 1.349
MOST_LABELS = 16
MOST_COMPONENTS = 32
BYTES_A_NUMBER, BYTES_A_COMPONENT = 12, 32


class Features(NamedTuple):
    matrix: sparse.csr_array
    """Tracks x features. A track's row has a length of about 1, or is empty."""
    names: pl.Series
    """A feature's name means the same in every `Training`, which is what a warm start goes by."""

    @classmethod
    def join(cls, parts: dict[str, Features], track_count: int) -> Features:
        """Side by side, each name behind that of its part."""
        nothing = sparse.csr_array((track_count, 0), dtype=np.float32)
        matrix = sparse.hstack([nothing, *(part.matrix for part in parts.values())], format="csr")
        names = [f"{prefix}:" + part.names for prefix, part in parts.items()]
        return cls(matrix, pl.concat([pl.Series(dtype=pl.String), *names]))


def identities(lists: pl.Series) -> Features:
    """A feature for each value in a track's list, however rare, as for its creators."""
    return _evenly(_cells(lists), len(lists))


def labels(lists: pl.Series, played: Mask) -> Features:
    """As `identities`, but only values that played tracks share, and a track's commonest few."""
    cells = _cells(lists).unique()
    cells = cells.with_columns(played=played[cells["track"].to_numpy()])
    cells = cells.with_columns(uses=pl.col("played").sum().over("name")).filter(pl.col("uses") > 1)
    ranked = cells.sort("track", "uses", "name", descending=[False, True, False])
    return _evenly(ranked.filter(pl.int_range(pl.len()).over("track") < MOST_LABELS), len(lists))


def knots(positions: NDArray[np.floating]) -> Features:
    """Shares a number between the whole numbers on each side, so that its effect can be a curve."""
    tracks = np.flatnonzero(np.isfinite(positions))
    below, share = np.divmod(positions[tracks], 1)
    knots, columns = np.unique(np.concatenate([below, below + 1]), return_inverse=True)
    values = np.concatenate([1 - share, share]).astype(np.float32)
    places = (np.tile(tracks, 2).astype(np.int32), columns.astype(np.int32))
    matrix = sparse.csr_array((values, places), shape=(len(positions), len(knots)))
    matrix.eliminate_zeros()
    return Features(matrix, pl.Series(knots.astype(np.int64)).cast(pl.String))


def standardised(values: NDArray[np.floating], played: Mask) -> NDArray[np.floating]:
    """One column, by its median and quartiles. A gap stays NaN, as does all of a constant."""
    values = np.where(np.isfinite(values), values, np.nan).astype(np.float64)
    sample = values[played & ~np.isnan(values)]
    if not len(sample) or sample.min() == sample.max():
        return np.full(len(values), np.nan)
    low, median, high = np.quantile(sample, [0.25, 0.5, 0.75])
    spread = (high - low) / IQR_OF_NORMAL or np.abs(sample - median).mean()
    return np.clip((values - median) / spread, -LIMIT, LIMIT)


def measurements(lists: pl.Series, played: Mask) -> Features:
    """A feature for each place in lists of numbers, all of one length. A gap counts as typical."""
    present = (lists.list.len() > 0).fill_null(False).to_numpy()
    tracks, sample = np.flatnonzero(present), played[present]
    if not sample.any():
        return Features.join({}, len(lists))
    table = lists.filter(present).explode().to_numpy().reshape(len(tracks), -1).astype(np.float32)
    for column in table.T:
        column[:] = np.nan_to_num(standardised(column, sample))
    table /= np.sqrt(table.shape[1], dtype=np.float32)
    if table.shape[1] > MOST_COMPONENTS:
        table = table @ _main_directions(table[sample])
    whole = np.zeros((len(lists), table.shape[1]), np.float32)
    whole[tracks] = table
    return Features(sparse.csr_array(whole), pl.Series(range(table.shape[1])).cast(pl.String))


def memory_to_measure(lists: pl.Series) -> int:
    """The bytes that `measurements` holds at its peak, with the lists themselves."""
    widths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    return int(
        (BYTES_A_NUMBER * widths + BYTES_A_COMPONENT * widths.clip(0, MOST_COMPONENTS)).sum()
    )


def _main_directions(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """The principal subspace, in the basis nearest to a fixed one, so that refreshes agree."""
    components = np.linalg.eigh(table.T @ table)[1][:, -MOST_COMPONENTS:]
    fixed = np.random.default_rng(0).standard_normal(components.shape, np.float32)
    left, _, right = np.linalg.svd(components.T @ fixed)
    return components @ left @ right


def _cells(lists: pl.Series) -> pl.DataFrame:
    cells = lists.rename("name").to_frame().with_row_index("track").explode("name")
    return cells.drop_nulls().cast({"name": pl.String})


def _evenly(cells: pl.DataFrame, track_count: int) -> Features:
    """From rows of track and name."""
    names = cells["name"].unique().sort()
    numbered = cells.join(names.to_frame().with_row_index("column"), on="name")
    places = tuple(numbered[side].to_numpy().astype(np.int32) for side in ("track", "column"))
    ones = np.ones(len(cells), np.float32)
    matrix = sparse.csr_array((ones, places), shape=(track_count, len(names)))
    sizes = np.diff(matrix.indptr)
    matrix.data = np.repeat(sizes, sizes).astype(np.float32) ** np.float32(-0.5)
    return Features(matrix, names)
