from datetime import timedelta

import polars as pl
import pytest

from itemrec_assets.interactions.positives import held_out_files, merge_positives, train_files
from itemrec_assets.project.settings import PositiveSettings
from itemrec_tests.worked import COMPUTE, START, event, log

MINUTE = 60_000
DURATIONS = {"song": 4 * MINUTE, "podcast": 90 * MINUTE, "unknown": None}

# Each case: the track, its events as (kind, ms played, rating), and the verdict.
CASES = {
    "one full listen": ("song", [("play", 4 * MINUTE)], False),
    "two full listens": ("song", [("play", 2 * MINUTE + 1)] * 2, True),
    "exactly half is not the majority": ("song", [("play", 2 * MINUTE)] * 2, False),
    "twenty minutes of a podcast": ("podcast", [("play", 20 * MINUTE)] * 2, True),
    "nineteen minutes of a podcast": ("podcast", [("play", 19 * MINUTE)] * 2, False),
    "scrobbles": ("song", [("play",)] * 2, True),
    "unknown length, long": ("unknown", [("play", 121_000)] * 2, True),
    "unknown length, short": ("unknown", [("play", 119_000)] * 2, False),
    "known to be whole": ("unknown", [("complete", 5000)] * 2, True),
    "skips take nothing away": ("song", [("like",), *[("skip", 1000)] * 5], True),
    "skips are not listens": ("song", [("skip",)] * 3, False),
    "a skip in the fade-out": ("song", [("skip", 230_000)] * 2, True),
    "share": ("song", [("share",)], True),
    "like undone": ("song", [("like",), ("unlike",)], False),
    "liked again": ("song", [("like",), ("unlike",), ("like",)], True),
    "addition undone": ("song", [("playlist_add",), ("playlist_remove",)], False),
    "still on one playlist": ("song", [*[("playlist_add",)] * 2, ("playlist_remove",)], True),
    "removed, then added": ("song", [("playlist_remove",), ("playlist_add",)], True),
    "rated 4": ("song", [("rate", None, 4.0)], True),
    "rated 3.5 twice": ("song", [("rate", None, 3.5)] * 2, False),
    "rated down": ("song", [("rate", None, 5.0), ("rate", None, 1.0)], False),
}


def merge(folder, train, test=None, **settings):
    tracks = [{"track_id": name, "duration_ms": ms} for name, ms in DURATIONS.items()]
    given = log(folder, train, test, tracks)
    merge_positives(given, PositiveSettings(**settings), folder, COMPUTE)
    return pl.read_parquet(train_files(folder)).sort("user_id", "timestamp", "track_id")


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    events = [
        event(name, track, minute, *details)
        for name, (track, story, _) in CASES.items()
        for minute, details in enumerate(story)
    ]
    merged = merge(tmp_path_factory.mktemp("cases"), events)
    return dict(merged.select("user_id", "positive").iter_rows())


@pytest.mark.parametrize("case", CASES)
def test_what_is_a_positive(verdicts, case):
    assert verdicts[case] is CASES[case][2]


def test_a_listen_is_timed_at_its_first_event(tmp_path):
    events = [event("ann", "song", 9, "like"), event("ann", "song", 3, "skip")]
    [row] = merge(tmp_path, events).to_dicts()
    assert row["timestamp"] == START + timedelta(minutes=3)
    assert row["last_played"] == START + timedelta(minutes=9)


def test_a_second_listen_after_the_cutoff_informs_neither_side(tmp_path):
    later = [event("ann", track, minute) for track in "ab" for minute in (10, 11)]
    train = merge(tmp_path, [event("ann", "a")], later)
    assert train["positive"].to_list() == [False]
    assert pl.read_parquet(held_out_files(tmp_path))["track_id"].to_list() == ["b"]


def test_sessions_end_at_a_silence_but_repeats_go_by_the_person(tmp_path):
    events = [
        event("ann", "podcast", 0, ms=60 * MINUTE),
        event("ann", "a", 80),  # twenty minutes after the podcast ended
        event("ann", "a", 111),
        event("ann", "b", 112),
    ]
    merged = merge(tmp_path, events, listener="session")
    assert merged.select("session", "track_id", "positive").rows() == [
        (1, "podcast", False),
        (1, "a", True),
        (2, "a", True),
        (2, "b", False),
    ]


def test_a_low_rating_is_no_sign_of_liking(tmp_path):
    ratings = [event("ann", "a", 0, "rate", rating=1.0), event("ann", "b", 1, "rate", rating=4.0)]
    assert merge(tmp_path, ratings)["skipped"].to_list() == [True, False]
