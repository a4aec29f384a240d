import random
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from itemrec_assets.interactions import splits
from itemrec_assets.interactions.leakage import find_leak
from itemrec_assets.interactions.positives import train_files
from itemrec_assets.interactions.splits import write_split
from itemrec_assets.interactions.training import Training
from itemrec_assets.interactions.user_ranges import deal, range_starts
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import NotFeasible, TooLarge
from itemrec_assets.project.rows import count_rows
from itemrec_assets.project.stamps import content_digest
from itemrec_assets.project.tables import EVENT_KINDS, EVENTS
from itemrec_tests.worked import (
    COMPUTE,
    NO_FILTERS,
    START,
    event,
    log,
    plays,
    settings,
    write_table,
)

TABLES = ("train", "test", "listens", "positives", "tracks", "pairs")


def random_events(users, count, start):
    draw = random.Random(start)
    return [
        event(
            draw.choice(users),
            f"t{int(draw.expovariate(1 / 15))}",
            start + draw.randrange(400),
            draw.choice(("play",) * 10 + EVENT_KINDS),
            draw.choice((None, 1000, 200_000)),
            draw.choice((None,) * 10 + (2.0, 5.0)),
        )
        for _ in range(count)
    ]


@pytest.fixture
def in_shards(tmp_path, monkeypatch):
    """Writes a split of a log in so many shards, and gives its folder and its funnel."""

    def write(given, shards, since=None, **chosen):
        monkeypatch.setattr(Compute, "shard_count", lambda self, size: shards)
        (out := tmp_path / str(shards)).mkdir()
        return out, write_split(given, settings(positives=chosen), out, COMPUTE, since=since)

    return write


def read(folder, table):
    return pl.read_parquet(sorted(folder.glob(f"{table}*.parquet")))


@pytest.mark.parametrize(
    ("listener", "since"), [("user", None), ("session", START + timedelta(minutes=100))]
)
def test_shards_never_change_a_table(tmp_path, in_shards, listener, since):
    users = [f"{name}{n}" for name in ("Zoë", "o'neil", "é", "a") for n in range(15)]
    newcomers = [f"ü{n}" for n in range(200)]  # enough for a shard with nothing to train on
    train, test = random_events(users, 1500, 0), random_events(users + newcomers, 1000, 500)
    given = log(tmp_path, train, test)
    chosen = {"listener": listener, "min_tracks_per_user": 3, "max_users_per_track": 12}
    whole, funnel = in_shards(given, 1, since, **chosen)
    cut, same_funnel = in_shards(given, 5, since, **chosen)
    assert len(train_files(cut)) == 5 and not count_rows(train_files(cut)[-1:])
    assert funnel == same_funnel
    assert funnel[0].rows > funnel[1].rows > funnel[2].rows > funnel[3].rows
    for table in TABLES:
        assert read(cut, table).equals(read(whole, table)), table
    assert content_digest(cut, COMPUTE) == content_digest(whole, COMPUTE)
    listens = read(cut, "listens")
    assert listens.equals(listens.sort("user_id", "user", "listener", "timestamp", "track"))


@pytest.mark.parametrize("name", ["[a]", "*", "user_id=7", "year=2024", "it's {$a}"])
def test_the_name_of_a_folder_never_changes_a_table(tmp_path, monkeypatch, name):
    monkeypatch.setattr(Compute, "shard_count", lambda self, size: 2)
    monkeypatch.setattr(splits, "MOST_VALIDATION_EVENTS", 900)
    chosen = settings(positives=NO_FILTERS | {"max_users_per_track": 5})

    def digest_in(folder, seed):
        users = [f"user{n}" for n in range(30)]
        given = log(folder, random_events(users, 900, seed), random_events(users, 300, 500))
        (out := folder / "split").mkdir()
        compute = replace(COMPUTE, scratch=folder)
        splits.write_validation_split(given, chosen, out, compute, "all", None)
        cutoff = START + timedelta(minutes=500)
        assert find_leak(out, Training(out, chosen.window, compute), cutoff) is None
        return content_digest(out, compute)

    neighbour = digest_in(tmp_path / "a", 1)  # whose files the name, as a glob, would fit
    assert digest_in(tmp_path / name, 0) == digest_in(tmp_path / "plain", 0) != neighbour


def test_each_event_is_dealt_once_into_even_ranges(tmp_path):
    users = [f"user{n}" for n in range(300)]
    periods = [
        write_table(random_events(users, 300, start), EVENTS, tmp_path / f"{start}.parquet")
        for start in range(10)
    ]
    dealt = deal(periods, range_starts(periods, 3, COMPUTE), tmp_path / "dealt", COMPUTE)
    shards = [pl.read_parquet(files) for files in dealt]
    assert pl.concat(shards).sort(pl.all()).equals(pl.read_parquet(periods).sort(pl.all()))
    assert all(900 < len(shard) < 1100 for shard in shards)
    assert shards[0]["user_id"].max() < shards[1]["user_id"].min()
    assert all(len(files) < len(periods) for files in dealt)


@pytest.mark.parametrize(("listener", "listeners"), [("user", 1), ("session", 50)])
def test_a_user_who_outweighs_several_shards_stays_in_one(tmp_path, in_shards, listener, listeners):
    bot = [event("bot", f"t{n % 40}", n + n // 100 * 60) for n in range(5000)]
    given = log(tmp_path, bot + plays({"ann": "abc", "cat": "abc"}))
    out, _ = in_shards(given, 6, **NO_FILTERS, listener=listener)
    theirs = [pl.read_parquet(file).filter(user_id="bot") for file in train_files(out)]
    assert sorted(rows["plays"].sum() for rows in theirs) == [0, 5000]
    assert len(read(out, "positives").filter(user_id="bot")) == 40 * listeners


def test_a_user_who_outweighs_the_budget_is_refused(tmp_path):
    given = log(tmp_path, plays({"bot": "abc"}))
    pl.read_parquet(given.train)[[0] * 300_000].write_parquet(many := tmp_path / "many.parquet")
    with pytest.raises(TooLarge, match="Merging one shard's events needs"):
        write_split(given._replace(train=[many]), settings(), tmp_path, Compute(1, 50_000_000))


def test_an_empty_log_in_shards_is_too_little(tmp_path, in_shards):
    with pytest.raises(NotFeasible, match="too little"):
        in_shards(log(tmp_path, [], tracks=[{"track_id": "a"}]), 2)


def test_a_track_that_everyone_plays_is_capped_across_shards(tmp_path, in_shards):
    given = log(tmp_path, plays({f"user{n:04}": ["hit", f"t{n % 50}"] for n in range(2000)}))
    out, _ = in_shards(given, 4, **NO_FILTERS, max_users_per_track=100)
    kept = read(out, "positives").filter(track_id="hit")
    assert len(kept) == 100 and kept["user"].min() < 200 and kept["user"].max() > 1800
    assert read(out, "tracks").filter(track_id="hit")["warm_listeners"].item() == 2000
