import random
from datetime import timedelta

import polars as pl
import pytest

from itemrec_assets.interactions.filters import filter_positives
from itemrec_assets.interactions.leakage import find_leak
from itemrec_assets.interactions.numbering import Withheld
from itemrec_assets.interactions.positives import held_out_files, merge_positives
from itemrec_assets.interactions.thresholds import choose_thresholds
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.settings import PositiveSettings
from itemrec_tests.worked import COMPUTE, NO_FILTERS, START, event, log, named_pairs, plays, split

TWO_EACH = NO_FILTERS | {"min_tracks_per_user": 2, "min_users_per_track": 2}


def positives(folder):
    return pl.read_parquet(folder / "positives-*.parquet")


def test_filters_repeat_until_both_limits_hold(tmp_path):
    # f goes, so does eve, then e, then dan, then d.
    histories = {"ann": "abc", "bob": "abcd", "dan": "de", "eve": "ef"}
    training = split(tmp_path, plays(histories), positives=TWO_EACH).training
    assert positives(tmp_path)["track_id"].to_list() == list("abcabc")
    assert training.counts.tolist() == [2, 2, 2, 0, 0, 0]
    assert training.tracks["listeners"].to_list() == [2, 2, 2, 2, 2, 1]


def test_the_cap_samples_reproducibly_and_leaves_the_counts(tmp_path):
    events = plays({f"user{n}": "ab" if n else "abc" for n in range(30)})
    capped = NO_FILTERS | {"max_users_per_track": 10}
    training = split(tmp_path / "one", events, positives=capped).training
    assert positives(tmp_path / "one")["track_id"].value_counts().sort("track_id").rows() == [
        ("a", 10), ("b", 10), ("c", 1)
    ]  # fmt: skip
    assert training.counts.tolist() == [30, 30, 1]
    random.Random(0).shuffle(events)
    split(tmp_path / "two", events, positives=capped)
    assert positives(tmp_path / "two").equals(positives(tmp_path / "one"))


def test_tied_times_break_by_track(tmp_path):
    split(tmp_path, [event("ann", track) for track in "cab"])
    assert positives(tmp_path)["track_id"].to_list() == list("abc")


def test_too_little_shows_the_funnel_and_names_the_settings(tmp_path):
    with pytest.raises(NotFeasible, match=r"(?s)Merged listens +\| +3 .*min_full_listens"):
        split(tmp_path, plays({"ann": "abc"}), positives={})


def test_test_pairs(tmp_path):
    train = plays({"ann": "abc", "bob": "abc", "cat": "ad"})
    test = plays({"ann": "ad", "dan": "abdn"}, start=100)  # ann knew a; n was never played
    made = split(tmp_path, train, test, positives=TWO_EACH, window={"radius": 1})
    assert set(named_pairs(made.all_pairs, made.training)) == {"ab", "ba", "bd", "db", "dn", "nd"}
    assert set(named_pairs(made.pairs, made.training)) == {"ab", "ba", "bd", "db", "nd"}
    assert set(named_pairs(made.warm_pairs, made.training)) == {"ab", "ba"}


def test_a_limit_on_history_shortens_training_but_old_tracks_stay_known(tmp_path):
    train = plays({"ann": "abcde"}) + plays({"ann": "b"}, start=50)
    made = split(tmp_path, train, plays({"ann": "axy"}, 100), since=START + timedelta(minutes=2))
    assert positives(tmp_path)["track_id"].to_list() == list("cdeb")
    assert set(named_pairs(made.all_pairs, made.training)) == {"xy", "yx"}


def test_validation_users_are_left_out_of_the_rest(tmp_path):
    test = plays({f"user{n}": [f"{n}x", f"{n}y"] for n in range(40)}, start=100)
    pairs = {}
    for users in ("all", "validation", "rest"):
        made = split(tmp_path / users, plays({"ann": "abc"}), test, users=users)
        pairs[users] = set(named_pairs(made.all_pairs, made.training))
    assert pairs["validation"]
    assert pairs["rest"] == pairs["all"] - pairs["validation"]


@pytest.mark.parametrize(
    ("minute", "leak"), [(50, None), (2, "training listens"), (101, "test positives are before")]
)
def test_the_leak_check(tmp_path, minute, leak):
    made = split(tmp_path, plays({"ann": "abc"}), plays({"bob": "ab"}, start=100))
    found = find_leak(tmp_path, made.training, START + timedelta(minutes=minute))
    assert leak in found if leak else found is None


def test_the_leak_check_finds_a_test_track_that_the_user_knew(tmp_path):
    made = split(tmp_path, plays({"ann": "abc"}), plays({"bob": "ax"}, start=100))
    [test] = held_out_files(tmp_path)
    pl.read_parquet(test.read_bytes()).with_columns(user_id=pl.lit("ann")).write_parquet(test)
    found = find_leak(tmp_path, made.training, START + timedelta(minutes=50))
    assert found == "1 test positives were touched before the cutoff."


def test_withheld_listens_leave_training_but_their_tracks_stay_known(tmp_path):
    given = log(tmp_path, plays({"ann": "abcx", "bob": "abcd"}))
    pl.read_parquet(given.catalogue.read_bytes()).with_columns(listed=False).write_parquet(
        given.catalogue
    )
    settings, ann = PositiveSettings(**NO_FILTERS), {"user_id": "ann", "session": 0}
    withheld = Withheld(pl.DataFrame([ann]), START + timedelta(minutes=1))
    merge_positives(given, settings, tmp_path, COMPUTE)
    filter_positives(tmp_path, given.catalogue, settings, 0, tmp_path, COMPUTE, None, withheld)
    assert positives(tmp_path)["track_id"].to_list() == list("ababcd")
    assert pl.read_parquet(tmp_path / "tracks.parquet")["listeners"].to_list() == [2, 2, 1, 1, 0]


def test_the_papers_filters_stand_where_they_keep_enough(tmp_path):
    events = plays({f"user{n}": "abcdefabcdef" for n in range(6)})
    assert choose_thresholds(log(tmp_path, events), {}, COMPUTE) == PositiveSettings()


def test_one_persons_log_gets_sessions_unless_told_otherwise(tmp_path):
    events = [e for day in range(6) for e in plays({"me": "abcdef"}, start=day * 1440)]
    given = log(tmp_path, events)
    assert choose_thresholds(given, {}, COMPUTE).listener == "session"
    fixed = choose_thresholds(given, {"listener": "user"}, COMPUTE)
    assert (fixed.listener, fixed.min_users_per_track) == ("user", 1)
