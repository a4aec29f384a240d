"""Walks and signals, worked by hand."""

from datetime import date

import numpy as np
import pytest

from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.ranking.block import Block, Pairs, Walk
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.groups import Groups
from itemrec_assets.models.ranking.loops import PERSON_CAP
from itemrec_assets.models.ranking.paths import two_steps
from itemrec_assets.models.ranking.signals import SIGNALS, measure_all
from itemrec_assets.models.ranking.stretches import FLOOR, around, one_artist, trodden
from itemrec_tests.worked import NO_FILTERS, event, plays, split

SESSIONS = NO_FILTERS | {"listener": "session"}


def capped(own):
    return PERSON_CAP * own / (PERSON_CAP + own)


def row_of(training, embedding, walk, seed=0):
    block = Block(Evidence(training, embedding), np.array([seed], np.int32))
    return block.walk(walk).matrix.toarray()[0]


def test_a_walk_weighs_by_distance_and_stays_with_one_listener(tmp_path, noise):
    training = split(tmp_path, plays({"ann": "abcd", "bob": "eba", "cat": "fc"})).training
    row = row_of(training, noise(training), Walk("track", "track", 2))
    assert row == pytest.approx([0, 2 * capped(1), capped(0.5), 0, capped(0.5), 0])


def test_a_listen_that_is_no_positive_counts_half(tmp_path, noise):
    events = (
        plays({"ann": "abc"}) + plays({"ann": "bde"}, start=10) + plays({"ann": "de"}, start=20)
    )
    training = split(tmp_path, events, positives=NO_FILTERS | {"min_full_listens": 2}).training
    row = row_of(training, noise(training), Walk("track", "track", 1), seed=2)
    assert row == pytest.approx([0, capped(0.5), 0, capped(0.5), 0])


def test_only_some_walks_cross_sessions(tmp_path, noise):
    events = plays({"ann": "ab"}) + plays({"ann": "c"}, start=500) + plays({"bob": "d"})
    training = split(tmp_path, events, positives=SESSIONS).training
    for across, reached in (False, [1]), (True, [1, 2]):
        row = row_of(training, noise(training), Walk("track", "track", 9, None, across))
        assert np.flatnonzero(row).tolist() == reached


def test_a_memory_favours_what_was_heard_lately(tmp_path, noise):
    training = split(tmp_path, plays({"ann": "ab"}) + plays({"bob": "ac"}, start=9)).training
    row = row_of(training, noise(training), Walk("track", "track", 1, memory=0.5))
    assert row == pytest.approx([0, capped(np.exp(-1)), capped(1)])


def test_two_steps_reach_a_neighbour_of_a_neighbour(tmp_path, noise):
    training = split(tmp_path, plays({"ann": "ab", "bob": "bc", "cat": "de"})).training
    block = Block(Evidence(training, noise(training)), np.array([0], np.int32))
    one = capped(1)
    chance = one / (1 + one) * one / (1 + 2 * one)
    row = two_steps(block, Walk("track", "track", 5)).matrix.toarray()[0]
    assert row == pytest.approx([chance, 0, chance, 0, 0])


def test_one_person_adds_less_than_the_cap_to_a_pair_or_an_artist(tmp_path, noise):
    bot = [e for session in range(300) for e in plays({"bot": "abc"}, start=100 * session)]
    fans = plays({f"fan{n}": "ad" for n in range(4)})
    tracks = [
        {"track_id": id_, "creators": [name]} for id_, name in zip("abcd", "wxxz", strict=True)
    ]
    training = split(tmp_path, bot + fans, tracks=tracks, positives=SESSIONS).training
    evidence = Evidence(training, noise(training))
    for level in "track", "artist":
        row = row_of(training, evidence.embedding, Walk(level, level, 20))
        assert 0 < row[1] < PERSON_CAP < row[-1]
        assert evidence.audience(level)[1] < PERSON_CAP < evidence.audience(level)[3]


def test_one_busy_night_does_not_make_everything_else_old(tmp_path, noise):
    bot = [event("bot", f"spam{n}", 1000 + n) for n in range(2000)]
    training = split(tmp_path, plays({f"u{n}": "abc" for n in range(100)}) + bot).training
    ages = Evidence(training, noise(training)).ages
    assert ages[training.listens.tracks == 2] == pytest.approx(30 / 330)


def test_a_crowded_group_keeps_a_bounded_sample_with_everyone_in_it():
    people = np.array([0] * 1000 + [1, 2, 3, 3], np.int32)
    heard = np.array([0] * 1003 + [1], np.int32)
    offsets, visits = Groups.of(np.arange(2, dtype=np.int32), heard, people, 6).visits
    assert offsets.tolist() == [0, 6, 7]
    assert visits.tolist() == [997, 998, 999, 1000, 1001, 1002, 1003]


def test_a_very_large_log_keeps_each_persons_latest_listens(tmp_path, noise, monkeypatch):
    monkeypatch.setattr("itemrec_assets.models.ranking.evidence.MOST_ENTRIES", 7)
    events = plays({"ann": "ab", "bob": "c", "cat": "abc"}) + plays({"ann": "cdef"}, start=500)
    training = split(tmp_path, events, positives=SESSIONS).training
    evidence = Evidence(training, noise(training))
    assert evidence.listens.tracks.tolist() == [3, 4, 5, 2, 0, 1, 2]
    assert evidence.listens.offsets.tolist() == [0, 3, 4, 7]
    assert evidence.people.tolist() == [0, 0, 0, 1, 2, 2, 2]
    assert len(evidence.weights(0.5)) == 7


def test_kinds_of_listening(tmp_path, noise):
    tracks = [{"track_id": id_, "creators": ["x"]} for id_ in "cd"]
    training = split(tmp_path, plays({"ann": "abcd", "bob": "dcba"}), tracks=tracks).training
    evidence = Evidence(training, noise(training))
    assert (trodden(evidence) > 0).tolist() == [1, 1, 0, 0, 0, 1, 1, 0]
    runs = around(evidence, one_artist, 1) - FLOOR
    assert runs == pytest.approx([0, 0, 0.5, 0.5, 0.5, 0.5, 0, 0], abs=1e-6)


def test_catalogue_signals(tmp_path, noise):
    first = {"album": "Greatest Hits", "release_date": date(2000, 1, 1), "tags": ["dub"]}
    tracks = [
        {"track_id": "a", "creators": ["x", "y"], "title": "Rain", **first},
        {"track_id": "b", "creators": ["x"], "title": "Sun", **first},
        {"track_id": "c", "creators": ["y"], "title": "RAIN (live)", "album": "Greatest Hits"},
        {"track_id": "d", "release_date": date(2004, 1, 1)},
    ]
    training = split(tmp_path, plays({"ann": "abcd"}), tracks=tracks).training
    block = Block(Evidence(training, noise(training)), np.array([0], np.int32))
    pairs = Pairs.of(block, np.array([[1, 2, 3]], np.int32))
    expected = {
        "same_artist": [1, 0, 0],
        "same_album": [1, 0, 0],
        "shared_credits": [1, 1, 0],
        "shared_words": [0, 1, 0],
        "shared_tags": [1, 0, 0],
        "released_together": [1, 0, 0.2],
        "sounds_alike": [0, 0, 0],
    }
    for name, values in expected.items():
        assert measure_all(pairs, [name]).ravel() == pytest.approx(values, abs=1e-4), name


def test_audio_signals(tmp_path):
    training = split(tmp_path, plays({"ann": "abcd"})).training
    vectors = np.array([[1, 0, 0], [0, 2, 0], [3, 0, 4], [0, 0, 1]], np.float32)
    audio = np.array([[0.6, 0.8], [1, 0], [0, 0], [-0.6, -0.8]], np.float32)
    embedding = AudioEmbedding(vectors, np.ones(4, bool), audio.__getitem__, np.zeros(4, bool))
    block = Block(Evidence(training, embedding), np.array([0], np.int32))
    pairs = Pairs.of(block, np.array([[1, 2, 3]], np.int32))
    values = measure_all(pairs, ["sounds_alike", "suits_seeds_sound"])
    assert values.ravel() == pytest.approx([0.6, 0, -1, 0.8, 0.36, 0], abs=1e-6)


def test_never_played_tracks_change_no_signal(scenes, scenes_log, tmp_path, noise):
    train, test, tracks = scenes_log
    more = [{"track_id": f"z{n}", "title": "Song 1", "creators": ["00-0"]} for n in range(40)]
    larger = split(tmp_path, train, test, tracks + more)
    played = np.flatnonzero(scenes.training.played).astype(np.int32)
    values = []
    for training in scenes.training, larger.training:
        block = Block(Evidence(training, noise(training)), played[:40])
        values.append(measure_all(Pairs.of(block, np.tile(played[:90], (40, 1))), list(SIGNALS)))
    assert np.isfinite(values[0]).all()
    np.testing.assert_allclose(*values, atol=1e-5)
