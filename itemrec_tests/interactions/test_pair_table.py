import gc

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from itemrec_assets.interactions import pair_table
from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.pair_table import PairTable
from itemrec_assets.interactions.window import cooccurrences
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import WindowSettings
from itemrec_assets.publishing.exports import pairs_table

AMPLE = Compute(1, 10**9)


def positives(histories):
    listeners = [n for n, tracks in enumerate(histories) for _ in tracks]
    rows = {"listener": listeners, "track": [int(t) for tracks in histories for t in tracks]}
    seconds = np.random.default_rng(0).integers(40, size=len(listeners)).cumsum()
    return pl.DataFrame(rows, dict.fromkeys(rows, pl.Int32)).with_columns(
        user="listener", timestamp=pl.Series(seconds * 1000).cast(pl.Datetime("ms"))
    )


def written(rows, folder, compute=AMPLE, **window):
    return PairTable.write(rows.lazy(), WindowSettings(**window), folder, compute)


def varied():
    random = np.random.default_rng(0)
    return positives([random.permutation(30)[: random.integers(1, 30)] for _ in range(40)])


def test_both_directions_by_hand(tmp_path):
    table = written(positives([[0, 1, 2], [2, 1], [3]]), tmp_path, radius=1)
    assert table.scan().collect().rows() == [(0, 1, 1), (1, 0, 1), (1, 2, 2), (2, 1, 2)]
    assert len(table) == 4


@pytest.mark.parametrize(
    ("window", "memory"),
    [
        ({}, 60_000),
        ({"radius": 7, "weights": "harmonic"}, 90_000),
        ({"minutes": 3, "weights": "linear"}, 400_000),
    ],
)
def test_no_budget_changes_a_count_by_a_bit(tmp_path, window, memory):
    rows, tight = varied(), Compute(1, memory)
    one = written(rows, tmp_path / "one", **window)
    many = written(rows, tmp_path / "many", tight, **window)
    assert len(one.files) == 1 < len(many.files)
    assert_frame_equal(many.scan().collect(), one.scan().collect(), check_exact=True)
    upper = cooccurrences(Histories.of(rows, 30), WindowSettings(**window), Compute(1, 20_000))
    stored = one.scan().filter(pl.col("track") < pl.col("context")).collect()
    assert_frame_equal(upper, stored, check_exact=True)


@pytest.mark.parametrize(
    "histories",
    [[range(2001)], [[0, n] for n in range(1, 2001)]],
    ids=["one long history", "a track that everybody heard"],
)
def test_skew_leaves_the_pieces_even(tmp_path, monkeypatch, histories):
    monkeypatch.setattr(pair_table, "MOST_OCCURRENCES", 500)
    sizes, count = [], pair_table.occurrences

    def watched(*given, **named):
        sizes.append(len(keys := count(*given, **named)))
        return keys

    monkeypatch.setattr(pair_table, "occurrences", watched)
    table = written(positives(histories), tmp_path, radius=1)
    assert len(table) == sum(sizes) == 4000
    assert max(*sizes, *(len(pl.read_parquet(file)) for file in table.files)) < 600


def test_a_batch_holds_whole_tracks(tmp_path, monkeypatch):
    monkeypatch.setattr(pair_table, "PAIRS_A_BATCH", 20)
    table = written(varied(), tmp_path, Compute(1, 60_000))
    batches = list(table.batches())
    assert_frame_equal(pl.concat(batches), table.scan().collect())
    assert len(batches) > 10
    assert sum(batch["track"].n_unique() for batch in batches) == 30


@pytest.mark.parametrize("histories", [[], [[n] for n in range(9)]])
def test_nothing_to_count(tmp_path, histories):
    table = written(positives(histories), tmp_path, Compute(1, 2000))
    assert (len(table), list(table.batches())) == (0, [])
    assert pairs_table(table, pl.Series(list("abc"))).collect().shape == (0, 3)


def test_a_temporary_table_lasts_until_its_export_is_written(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    rows, compute = positives([[0, 2]]).lazy(), Compute(1, 10**9, scratch)
    export = pairs_table(PairTable.temporary(rows, WindowSettings(), compute), pl.Series([*"abc"]))
    gc.collect()
    export.sink_csv(tmp_path / "pairs.csv")
    assert pl.read_csv(tmp_path / "pairs.csv").rows() == [("a", "c", 1), ("c", "a", 1)]
    del export
    gc.collect()
    assert not list(scratch.iterdir())
