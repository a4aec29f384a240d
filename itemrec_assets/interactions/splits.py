"""Time splits: a training set, and the pairs of tracks that were heard together after it."""

import zlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy import sparse

from itemrec_assets.interactions.filters import FunnelStep, filter_positives
from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.positives import Log, held_out_files, merge_positives
from itemrec_assets.interactions.samples import filters_for_sample, sample_log, sample_users
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.interactions.window import cooccurrences, reach, symmetric_matrix
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.rows import count_rows
from itemrec_assets.project.settings import Settings
from itemrec_assets.project.tables import Column

PAIRS = "pairs.parquet"
TEST_PAIRS = (
    Column("track", "INTEGER", "The pair's lower row in tracks.parquet"),
    Column("context", "INTEGER", "Its higher row; each is a seed, with the other as its partner"),
    Column("count", "FLOAT", "Times heard within one window, weighted by distance"),
)
ENOUGH_PAIRS = 1000  # warm ones; figures from fewer are not to be trusted

# A split with no period before its cutoff to validate on gives up one test user in four for that.
Users = Literal["all", "validation", "rest"]
VALIDATION_ONE_IN = 4

# Beyond these, a sample of the users stands in for all of them.
MOST_VALIDATION_EVENTS, MOST_TEST_POSITIVES = 3_000_000, 4_000_000
MOST_TEST_OCCURRENCES = 50_000_000  # that a wide window could find among those positives

BYTES_A_POSITIVE, BYTES_AN_OCCURRENCE = 200, 20  # while the pairs are counted
BYTES_A_PAIR = 80  # while a split's three matrices are made
IN_WINDOW = ["user_id", "session", "track_id", "timestamp"]


@dataclass(frozen=True)
class Split:
    training: Training
    pairs_file: Path

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels to a worker without what it has read."""
        return Split, (self.training, self.pairs_file)

    def on(self, compute: Compute) -> Split:
        training = self.training.on(compute)
        return self if training is self.training else Split(training, self.pairs_file)

    @cached_property
    def all_pairs(self) -> sparse.csr_array:
        """Seeds x partners, with a 1 for each distinct test pair, in both directions."""
        count = count_rows([self.pairs_file])
        self.training.compute.require(f"Holding {count:,} test pairs", count * BYTES_A_PAIR)
        pairs = pl.read_parquet(self.pairs_file, glob=False)
        return symmetric_matrix(pairs, len(self.training)).sign()

    @cached_property
    def pairs(self) -> sparse.csr_array:
        """Those whose partner was played before the cutoff. Any other would be a leak."""
        return keep(self.all_pairs, np.ones(len(self.training), bool), self.training.played)

    @cached_property
    def warm_pairs(self) -> sparse.csr_array:
        return keep(self.all_pairs, self.training.warm, self.training.warm)

    @classmethod
    def open(cls, folder: Path, settings: Settings, compute: Compute) -> Split:
        """One that `write_split` wrote."""
        return cls(Training(folder, settings.window, compute), folder / PAIRS)


def keep(matrix: sparse.csr_array, rows: Mask, columns: Mask) -> sparse.csr_array:
    """The same shape, with only the entries in the given rows and columns."""
    kept = matrix.copy()
    kept.data *= np.repeat(rows, np.diff(matrix.indptr)) & columns[matrix.indices]
    kept.eliminate_zeros()
    return kept


def write_test_pairs(merged: Path, training: Training, out: Path, users: Users = "all") -> float:
    """Slides the window over test positives, warm or not. Returns the share of users sampled."""
    compute, test = training.compute, held_out_files(merged)
    most = min(MOST_TEST_POSITIVES, MOST_TEST_OCCURRENCES // reach(training.window))
    with compute.scratch_folder() as scratch:
        [files], share = sample_users([test], most, scratch, compute)
        count, each = count_rows(files), BYTES_AN_OCCURRENCE * reach(training.window)
        compute.require(f"Pairing {count:,} test positives", count * (BYTES_A_POSITIVE + each))
        rows = pl.read_parquet(list(files), columns=IN_WINDOW, glob=False, memory_map=False)
    if users != "all":
        ids = rows["user_id"].unique().to_list()
        validation = [id_ for id_ in ids if zlib.crc32(id_.encode()) % VALIDATION_ONE_IN == 0]
        chosen = pl.col("user_id").is_in(pl.Series(validation, dtype=pl.String).implode())
        rows = rows.filter(chosen if users == "validation" else ~chosen)
    window_pairs(rows, training).write_parquet(out / PAIRS)
    return share


def window_pairs(positives: pl.DataFrame, training: Training) -> pl.DataFrame:
    """From rows of merged listens, with the tracks numbered as in `training`."""
    rows = (
        positives.join(training.tracks.select("track_id").with_row_index("track"), on="track_id")
        .sort("user_id", "session", "timestamp", "track")
        .with_columns(
            listener=pl.struct("user_id", "session").rle_id(), user=pl.col("user_id").rle_id()
        )
    )
    return cooccurrences(Histories.of(rows, len(training)), training.window, training.compute)


def write_split(
    log: Log,
    settings: Settings,
    out: Path,
    compute: Compute,
    users: Users = "all",
    since: datetime | None = None,
) -> list[FunnelStep]:
    """Every step from events to a `Split` at once. With no test events, only its `Training`."""
    merge_positives(log, settings.positives, out, compute)
    funnel = filter_positives(
        out, log.catalogue, settings.positives, settings.model.seed, out, compute, since
    )
    if log.test:
        write_test_pairs(out, Training(out, settings.window, compute), out, users)
    return funnel


def write_validation_split(
    log: Log, settings: Settings, out: Path, compute: Compute, users: Users, since: datetime | None
) -> tuple[list[FunnelStep], float]:
    """`write_split` for a sample of a large log's users. Returns their share too."""
    with compute.scratch_folder() as scratch:
        sample, share = sample_log(log, MOST_VALIDATION_EVENTS, scratch, compute)
        filters = filters_for_sample(settings.positives, share)
        settings = settings.model_copy(update={"positives": filters})
        return write_split(sample, settings, out, compute, users, since), share
