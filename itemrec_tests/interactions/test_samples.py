import polars as pl
import pytest

from itemrec_assets.interactions import splits
from itemrec_assets.interactions.samples import filters_for_sample, sample_log
from itemrec_assets.project.settings import PositiveSettings
from itemrec_tests.worked import COMPUTE, log, named_pairs, plays, settings, split


def own_tracks(users, length, start=0):
    return plays({f"u{n}": [f"u{n}-{start + k}" for k in range(length)] for n in users}, start)


def sampled(folder, train, test, most):
    given = log(folder, train, test)
    (out := folder / "sample").mkdir()
    return given, *sample_log(given, most, out, COMPUTE)


def users_in(tables):
    return set(pl.read_parquet(tables)["user_id"])


def test_a_small_log_is_its_own_sample(tmp_path):
    given, sample, share = sampled(tmp_path, own_tracks(range(10), 3), None, 30)
    assert sample == given and share == 1


def test_a_sample_is_of_whole_users_and_just_their_tracks(tmp_path):
    train, test = own_tracks(range(100), 3), own_tracks(range(100), 2, 50)
    _, sample, share = sampled(tmp_path, train, test, 100)
    assert share == 0.2 and users_in(sample.train) == users_in(sample.test)
    tracks = pl.read_parquet([*sample.train, *sample.test])["track_id"]
    assert len(tracks) == 100
    assert set(pl.read_parquet(sample.catalogue)["track_id"]) == set(tracks)


def test_a_growing_log_takes_no_old_user_that_it_passed_over(tmp_path):
    _, before, _ = sampled(tmp_path / "before", own_tracks(range(100), 3), None, 90)
    _, after, _ = sampled(tmp_path / "after", own_tracks(range(150), 4), None, 90)
    stayed = users_in(after.train) & {f"u{n}" for n in range(100)}
    assert len(stayed) > 10 and stayed < users_in(before.train)


def test_heavy_users_do_not_crowd_out_the_rest(tmp_path):
    train = own_tracks(range(50), 2) + own_tracks(range(50, 100), 20)
    _, sample, _ = sampled(tmp_path, train, None, 100)
    assert users_in(sample.train) == {f"u{n}" for n in range(50)}


def test_one_persons_large_log_is_kept_whole(tmp_path):
    given, sample, share = sampled(tmp_path, own_tracks([0], 50), None, 10)
    assert sample == given and share == 1


@pytest.mark.parametrize(
    ("given", "share", "needed"), [(5, 1, 5), (5, 0.5, 3), (5, 0.01, 2), (1, 0.01, 1)]
)
def test_a_track_needs_fewer_listeners_in_a_sample(given, share, needed):
    filters = filters_for_sample(PositiveSettings(min_users_per_track=given), share)
    assert filters == PositiveSettings(min_users_per_track=needed)


def test_a_large_log_validates_on_a_sample_whose_tracks_stay_warm(tmp_path, monkeypatch):
    given = log(tmp_path, plays({f"u{n}": [*"abcd", f"own{n}"] for n in range(40)}))
    monkeypatch.setattr(splits, "MOST_VALIDATION_EVENTS", 15)
    chosen = settings(positives={"min_full_listens": 1, "min_tracks_per_user": 4})
    _, share = splits.write_validation_split(given, chosen, tmp_path, COMPUTE, "all", None)
    assert share == 3 / 40
    counts = splits.Split.open(tmp_path, chosen, COMPUTE).training.counts
    assert counts.tolist() == [3, 3, 3, 3, 0, 0, 0]


@pytest.mark.parametrize(("window", "users"), [({"radius": 50}, 20), ({"minutes": 5}, 10)])
def test_a_wider_window_is_slid_over_fewer_users(tmp_path, monkeypatch, window, users):
    monkeypatch.setattr(splits, "MOST_TEST_OCCURRENCES", 3000)
    some = split(tmp_path, plays({"ann": "abc"}), own_tracks(range(40), 3, 50), window=window)
    assert some.all_pairs.nnz == users * 6


def test_many_test_positives_give_the_pairs_of_some_users(tmp_path, monkeypatch):
    train, test = plays({"ann": "abc"}), own_tracks(range(40), 3, 50)
    whole = split(tmp_path / "whole", train, test)
    monkeypatch.setattr(splits, "MOST_TEST_POSITIVES", 30)
    some = split(tmp_path / "some", train, test)
    assert some.all_pairs.nnz == 10 * 6
    assert set(named_pairs(some.all_pairs, some.training)) < set(
        named_pairs(whole.all_pairs, whole.training)
    )
