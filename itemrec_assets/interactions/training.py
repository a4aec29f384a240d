"""All that a model may know: the catalogue, and what happened before the cutoff."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.pair_table import PairTable
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import WindowSettings

type Mask = NDArray[np.bool_]

Rows = Literal["listens", "all_positives", "positives"]
"""All that was heard and not merely skipped; the positives among it; and those after the filters
and the cap, which the paper trains on."""

HISTORY = pl.selectors.by_name(
    "listener", "user", "track", "timestamp", "positive", require_all=False
)
ROWS_A_SHARD = 4_000_000  # not set by the memory budget, which must never change a model


@dataclass(frozen=True)
class Training:
    """Reads, on first use, the folder that `filter_positives` wrote.

    A track is its row in `tracks` everywhere: in histories, matrices, vectors and lists.
    """

    folder: Path
    window: WindowSettings
    compute: Compute
    pairs_folder: Path | None = None
    """The co-occurrences under `window`, if they have been counted already."""

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels to a worker without what it has read."""
        return Training, tuple(getattr(self, field.name) for field in fields(self))

    def on(self, compute: Compute) -> Training:
        """For a shard's work, with the `compute` that it was handed."""
        return self if compute == self.compute else replace(self, compute=compute)

    @cached_property
    def tracks(self) -> pl.DataFrame:
        """The catalogue's columns, sorted by id, and three more.

        `listeners` touched the track in any way; `warm_listeners` is its training count (after the
        filters, before the cap), 0 for a cold track; `first_played` is null if it never was.
        """
        return pl.read_parquet(self.folder / "tracks.parquet", glob=False)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def counts(self) -> NDArray[np.int32]:
        return self._column("warm_listeners").to_numpy()

    @cached_property
    def warm(self) -> Mask:
        return self.counts > 0

    @cached_property
    def played(self) -> Mask:
        return self._column("listeners").to_numpy() > 0

    @cached_property
    def popularity(self) -> NDArray[np.int64]:
        """How many of `all_positives` each track has."""
        counted = self.scan("all_positives").group_by("track").len().collect(engine="streaming")
        popularity = np.zeros(len(self), np.int64)
        popularity[counted["track"].to_numpy()] = counted["len"].to_numpy()
        return popularity

    @cached_property
    def creators(self) -> sparse.csr_array:
        """Tracks x creators, with a 1 for each artist in a track's credit."""
        return membership(self._column("creators"))

    @cached_property
    def main_creator(self) -> NDArray[np.int32]:
        """A number for each track's first creator; -1 where none is known."""
        ranks = self._column("creators").list.first().rank("dense").cast(pl.Int32) - 1
        return ranks.fill_null(-1).to_numpy()

    @cached_property
    def last_heard(self) -> int:
        """The time of the last listen, in seconds since 1970."""
        last = self.scan("listens").select(pl.col("timestamp").max().dt.epoch("s"))
        return int(last.collect(engine="streaming").item() or 0)

    def scan(self, rows: Rows) -> pl.LazyFrame:
        """In listening order: by user, listener, time and track."""
        table = "positives" if rows == "positives" else "listens"
        stored = pl.scan_parquet(sorted(self.folder.glob(f"{table}*.parquet")), glob=False)
        return stored.filter("positive") if rows == "all_positives" else stored

    def count(self, rows: Rows) -> int:
        return int(self.scan(rows).select(pl.len()).collect(engine="streaming").item())

    def listener_count(self, rows: Rows) -> int:
        listeners = self.scan(rows).select(pl.col("listener").rle_id().max() + 1)
        return int(listeners.collect(engine="streaming").item() or 0)

    def shards(self, rows: Rows) -> Iterator[Histories]:
        """The same, a few million at a time. Each person is in one shard."""
        stored = self.scan("positives" if rows == "positives" else "listens")
        places = range(ROWS_A_SHARD, stored.select(pl.len()).collect().item(), ROWS_A_SHARD)
        firsts = {stored.slice(place, 1).select("user").collect().item() for place in places}
        for first, stop in pairwise(sorted({0, *firsts, np.iinfo(np.int32).max})):
            people = pl.col("user").is_between(first, stop, closed="left")
            yield Histories.of(self.scan(rows).filter(people).select(HISTORY).collect(), len(self))

    def matrix(self) -> sparse.csr_array:
        """Listeners x warm tracks, with a 1 for each of `positives`. It takes 8 bytes for each."""
        parts = [shard.matrix()[:, self.warm] for shard in self.shards("positives")]
        return sparse.vstack(parts, format="csr")

    @cached_property
    def cooccurrences(self) -> PairTable:
        """The paper's matrix O, over `positives`."""
        if self.pairs_folder:
            return PairTable(self.pairs_folder)
        return PairTable.temporary(self.scan("positives"), self.window, self.compute)

    def _column(self, name: str) -> pl.Series:
        """One of `tracks`, without the memory that its text and descriptors take."""
        stored = pl.scan_parquet(self.folder / "tracks.parquet", glob=False)
        return stored.select(name).collect().to_series()


def membership(lists: pl.Series) -> sparse.csr_array:
    """Rows x distinct values, in sorted order, with a 1 for each value in a row's list."""
    cells = lists.rename("value").to_frame().with_row_index("row").explode("value")
    cells = cells.drop_nulls().unique()
    columns = cells["value"].rank("dense").to_numpy().astype(np.int32) - 1
    return sparse.csr_array(
        (np.ones(len(cells), np.float32), (cells["row"].to_numpy().astype(np.int32), columns)),
        shape=(len(lists), cells["value"].n_unique()),
    )
