import numpy as np
import polars as pl
import pytest

from itemrec_assets.interactions.merging import merge_events


@pytest.mark.parametrize(("rows", "threads"), [(0, 2), (1, 4), (20_000, 1), (20_000, 3)])
def test_it_is_a_group_by_and_a_sort(rows, threads):
    random = np.random.default_rng(rows + threads)
    events = pl.DataFrame(
        {
            "listener": (2 * random.zipf(1.5, rows).clip(max=500)).astype(np.int32),
            "track": random.integers(0, 3000, rows, np.int32),
            "timestamp": random.integers(-200, 200, rows).astype("datetime64[us]"),  # many ties
            **{name: random.random(rows) < 0.5 for name in ("play", "full_listen", "heard")},
        }
    )
    expected = events.group_by("listener", "track").agg(
        pl.col("timestamp").min(),
        last_played=pl.col("timestamp").max(),
        plays=pl.col("play").sum(),
        full_listens=pl.col("full_listen").sum(),
        skipped=~pl.col("heard").any(),
    )
    assert merge_events(events, threads).equals(expected.sort("listener", "timestamp", "track"))
