"""All that a model may know: the catalogue, and what happened before the cutoff."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.window import cooccurrences, symmetric_matrix
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import WindowSettings

Mask = NDArray[np.bool_]

HISTORY = ("listener", "user", "track", "timestamp")


@dataclass(frozen=True)
class Training:
    """Reads, on first use, the folder that `filter_positives` wrote.

    A track is its row in `tracks` everywhere: in histories, matrices, vectors and lists.
    """

    folder: Path
    window: WindowSettings
    compute: Compute
    pairs_file: Path | None = None
    """The co-occurrences under `window`, if they have been counted already."""

    @cached_property
    def tracks(self) -> pl.DataFrame:
        """The catalogue's columns, sorted by id, and three more.

        `listeners` touched the track in any way; `warm_listeners` is its training count (after the
        filters, before the cap), 0 for a cold track; `first_played` is null if it never was.
        """
        return self._read("tracks")

    def __len__(self) -> int:
        return len(self.tracks)

    @cached_property
    def counts(self) -> NDArray[np.int32]:
        return self.tracks["warm_listeners"].to_numpy()

    @cached_property
    def warm(self) -> Mask:
        return self.counts > 0

    @cached_property
    def played(self) -> Mask:
        return self.tracks["listeners"].to_numpy() > 0

    @cached_property
    def creators(self) -> sparse.csr_array:
        """Tracks x creators, with a 1 for each artist in a track's credit."""
        return membership(self.tracks["creators"])

    @cached_property
    def main_creator(self) -> NDArray[np.int32]:
        """A number for each track's first creator; -1 where none is known."""
        ranks = self.tracks["creators"].list.first().rank("dense").cast(pl.Int32) - 1
        return ranks.fill_null(-1).to_numpy()

    @cached_property
    def positives(self) -> Histories:
        """Filtered and sampled: what the paper trains on."""
        return self._histories(self._read("positives", *HISTORY))

    @cached_property
    def all_positives(self) -> Histories:
        """Before the filters, so with the cold tracks."""
        return self._histories(self._read("listens", *HISTORY).filter(self.is_positive))

    @cached_property
    def listens(self) -> Histories:
        """Positive or not: everything that was heard and not merely skipped."""
        return self._histories(self._read("listens", *HISTORY))

    @cached_property
    def is_positive(self) -> Mask:
        """For each entry of `listens`."""
        return self._read("listens", "positive").to_series().to_numpy()

    @cached_property
    def cooccurrences(self) -> sparse.csr_array:
        """The paper's matrix O, over `positives`."""
        if self.pairs_file:
            return symmetric_matrix(pl.read_parquet(self.pairs_file, glob=False), len(self))
        return self.count_pairs(self.positives, self.window)

    def count_pairs(self, histories: Histories, window: WindowSettings) -> sparse.csr_array:
        return symmetric_matrix(cooccurrences(histories, window, self.compute), len(self))

    def _read(self, table: str, *columns: str) -> pl.DataFrame:
        path = self.folder / f"{table}.parquet"
        return pl.read_parquet(path, columns=list(columns) or None, glob=False)

    def _histories(self, rows: pl.DataFrame) -> Histories:
        return Histories.of(rows, len(self))


def membership(lists: pl.Series) -> sparse.csr_array:
    """Rows x distinct values, in sorted order, with a 1 for each value in a row's list."""
    cells = lists.rename("value").to_frame().with_row_index("row").explode("value")
    cells = cells.drop_nulls().unique()
    columns = cells["value"].rank("dense").to_numpy().astype(np.int32) - 1
    return sparse.csr_array(
        (np.ones(len(cells), np.float32), (cells["row"].to_numpy().astype(np.int32), columns)),
        shape=(len(lists), cells["value"].n_unique()),
    )
