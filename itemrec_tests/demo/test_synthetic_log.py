from dataclasses import astuple
from datetime import UTC, datetime

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itemrec_assets.demo import generate
from itemrec_assets.demo.catalogue import PUBLIC_COLUMNS, make_catalogue
from itemrec_assets.demo.events import Log
from itemrec_assets.demo.generate import tracks_for, write_demo
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.tables import EVENTS

PAIR = ["user_id", "track_id"]
IS_PLAY = pl.col("ms_played").is_not_null()
GAP = pl.col("timestamp").diff().dt.total_milliseconds() - pl.col("ms_played").shift()


def with_truth(events, catalogue):
    return events.join(catalogue, on="track_id", maintain_order="left")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def assert_possible(log, months):
    assert log["timestamp"].min() >= datetime(2024, 1, 1, tzinfo=UTC)
    assert log["timestamp"].max() < datetime(2024, 1 + months, 1, tzinfo=UTC)
    assert (log["timestamp"].dt.date() >= log["release_date"]).all()
    assert (log["appeal"] > 0).all()
    plays = log.filter(IS_PLAY)
    assert plays["ms_played"].is_between(1, plays["duration_ms"]).all()
    assert plays.filter(GAP.over("user_id") < 0).is_empty()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    files = write_demo(tmp_path_factory.mktemp("demo"))
    return with_truth(pl.read_parquet(files.events), make_catalogue(4000))


def test_the_files_have_the_canonical_columns(tmp_path):
    files = write_demo(tmp_path, events=2000)
    assert [path.name for path in astuple(files) if path] == [
        "events", "tracks.csv", "tags.csv", "audio_features.csv", "knowledge"
    ]  # fmt: skip
    events = duckdb.read_parquet(str(files.events / "*.parquet"))
    assert events.columns == [column.name for column in EVENTS]
    assert events.types == [duckdb.dtype(column.type) for column in EVENTS]
    assert tuple(pl.read_csv(files.tracks).columns) == PUBLIC_COLUMNS


def test_a_large_catalogue_is_parquet(tmp_path):
    files = write_demo(tmp_path, events=100, tracks=generate.MAX_CSV_TRACKS + 1)
    assert len(pl.read_parquet(files.tracks)) == generate.MAX_CSV_TRACKS + 1


def test_the_same_arguments_give_the_same_bytes_even_over_an_older_demo(tmp_path):
    write_demo(tmp_path / "a", events=5000)
    write_demo(tmp_path / "b", events=5000, seed=1)
    first, other = contents(tmp_path / "a"), contents(tmp_path / "b")
    assert all(first[name] != other[name] for name in first)
    write_demo(tmp_path / "b", events=5000)
    assert contents(tmp_path / "b") == first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"events": -5}, "events=-5"),
        ({"tracks": 3}, "tracks=3. Use 20 or more"),
        ({"months": 0}, "months=0"),
        ({"seed": -1}, "seed=-1"),
        ({"events": 10, "users": 11}, "1 to 10 users"),
        ({"events": 10_000, "users": 3, "months": 1}, "4 to 10,000 users"),
    ],
)
def test_impossible_sizes_are_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(ItemrecError, match=message):
        write_demo(tmp_path, **arguments)
    assert not list(tmp_path.iterdir())


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    tracks=st.integers(20, 300),
    users=st.integers(1, 12),
    events_each=st.sampled_from([1, 2, 7, 150, 3100]),
    months=st.integers(1, 11),
    seed=st.integers(0, 1000),
)
def test_any_size_gives_an_exact_and_possible_log(tracks, users, events_each, months, seed):
    catalogue = make_catalogue(tracks, months=months, seed=seed)
    events = Log(catalogue, events=users * events_each, users=users, months=months, seed=seed)
    log = with_truth(events.shard(0), catalogue)
    assert (len(log), log["user_id"].n_unique()) == (users * events_each, users)
    assert_possible(log, months)


def test_shards_split_the_users_and_stand_alone():
    log = Log(make_catalogue(300), events=20_000, users=100, shard_events=5000)
    last_alone = log.shard(3)
    shards = [log.shard(index) for index in range(log.shards)]
    assert shards[3].equals(last_alone)
    assert sum(map(len, shards)) == 20_000
    assert sum(shard["user_id"].n_unique() for shard in shards) == 100
    assert pl.concat(shards)["user_id"].n_unique() == 100


def test_the_default_log_is_possible_and_has_every_habit(log):
    assert len(log) == 300_000
    assert_possible(log, 5)
    assert set(log["event"]) == {
        "play", "skip", "like", "unlike", "share", "playlist_add", "playlist_remove"
    }  # fmt: skip
    assert 0.1 < (log["event"] == "skip").mean() < 0.3
    assert 0.001 < log["podcast"].mean() < 0.05
    assert 0.8 < log["track_id"].n_unique() / 4000 < 0.99


@pytest.mark.parametrize(
    ("done", "undone"), [("like", "unlike"), ("playlist_add", "playlist_remove")]
)
def test_an_undoing_follows_what_it_undoes(log, done, undone):
    undoings = log.filter(event=undone).join(log.filter(event=done), on=PAIR, how="left")
    assert (undoings["timestamp"] > undoings["timestamp_right"]).fill_null(False).all()


@pytest.mark.parametrize("column", PAIR)
def test_activity_has_a_long_tail(log, column):
    counts = log[column].value_counts(sort=True)["count"]
    assert 0.3 < counts.head(len(counts) // 10).sum() / len(log) < 0.8


def test_a_session_stays_near_one_mood_and_sometimes_follows_an_album(log):
    def same(column):
        return pl.col(column) == pl.col(column).shift()

    steps = log.filter(IS_PLAY).sort("user_id", "timestamp")
    steps = steps.filter(~pl.col("podcast")).select(
        within=same("user_id") & (GAP < 30 * 60_000),
        genre=same("genre"),
        next_on_album=same("album") & (pl.col("track_number").diff() == 1),
    )
    within, between = (steps.filter(within=inside).mean() for inside in (True, False))
    assert between["genre"].item() + 0.1 < within["genre"].item() < 0.95
    assert 0.05 < within["next_on_album"].item() < 0.3


def test_taste_drifts(log):
    month = pl.col("timestamp").dt.month().alias("month")
    favourite = pl.col("sub_genre").mode().min()
    favourites = log.group_by("user_id", month).agg(favourite)
    pairs = favourites.join(favourites, on="user_id")
    kept = pairs.group_by(apart=pl.col("month_right") - pl.col("month")).agg(
        (pl.col("sub_genre") == pl.col("sub_genre_right")).mean()
    )
    share = dict(kept.rows())
    assert share[1] > share[2] > share[4]


def test_the_catalogue_grows_with_the_log():
    assert [tracks_for(events) for events in (1, 300_000, 100_000_000)] == [20, 4000, 1_000_000]
