"""Walks and signals, worked by hand."""

import random
from datetime import date

import numpy as np
import pytest
from scipy import sparse

from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.ranking.candidates import candidates_of
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.groups import Groups
from itemrec_assets.models.ranking.listens import Clock, Listens
from itemrec_assets.models.ranking.loops import PERSON_CAP
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.paths import two_steps
from itemrec_assets.models.ranking.signals import SIGNALS, measure_all
from itemrec_assets.models.ranking.stretches import FLOOR, around, one_artist, trodden
from itemrec_assets.models.ranking.walks import Block, Walk, strongest
from itemrec_tests.worked import NO_FILTERS, event, plays, split

SESSIONS = NO_FILTERS | {"listener": "session"}


def capped(own):
    return PERSON_CAP * own / (PERSON_CAP + own)


def row_of(training, embedding, walk, seed=0):
    block = Block(Evidence(training, embedding), np.array([seed], np.int32))
    return block.walk(walk).matrix.toarray()[0, :-1]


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
    [row] = two_steps(Pairs(block, np.arange(5, dtype=np.int32)[None]), Walk("track", "track", 5))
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
    evidence = Evidence(training, noise(training))
    ages = evidence.clock.ages[evidence.listens.marks]
    assert ages[evidence.listens.tracks == 2] == pytest.approx(30 / 330)


def test_a_large_logs_clock_keeps_nearly_the_same_time(tmp_path, monkeypatch):
    events = [e for n in range(300) for e in plays({f"u{n}": "abcde"}, start=7 * n)]
    training = split(tmp_path, events).training

    def ages():
        clock = Clock.of(training)
        return clock.ages[Listens.read(training, clock).marks]

    exact = ages()
    monkeypatch.setattr("itemrec_assets.models.ranking.listens.MOST_TIMED", 500)
    assert 0 < np.abs(ages() - exact).max() < 0.01


def test_a_crowded_group_keeps_a_bounded_sample_with_everyone_in_it():
    heard = np.array([0] * 1003 + [1], np.int32)
    offsets, users = np.array([0, 1000, 1001, 1002, 1004]), np.arange(4, dtype=np.int32)
    listens = Listens(offsets, users, heard, heard)
    offsets, visits = Groups.of(np.arange(2, dtype=np.int32)).visits(listens, 6)
    assert offsets.tolist() == [0, 6, 7, 7]
    assert visits.tolist() == [997, 998, 999, 1000, 1001, 1002, 1003]


def test_a_vast_log_is_walked_in_a_sample_of_people_and_counted_whole(scenes, noise, monkeypatch):
    def popularity(evidence):
        pairs = Pairs(Block(evidence, np.zeros(1, np.int32)), np.arange(200, dtype=np.int32)[None])
        return measure_all(pairs, ["popularity", "artist_popularity_now", "age"])

    whole, sampled = (Evidence(scenes.training, noise(scenes.training)) for _ in range(2))
    expected = popularity(whole)
    monkeypatch.setattr("itemrec_assets.models.ranking.listens.MOST_ENTRIES", 800)
    monkeypatch.setattr("itemrec_assets.models.ranking.listens.ENTRIES_A_TRACK", 1)
    monkeypatch.setattr("itemrec_assets.interactions.training.ROWS_A_SHARD", 600)
    assert 760 < len(sampled.listens) <= 800
    histories = whole.listens.tracks.reshape(300, 8)
    np.testing.assert_array_equal(sampled.listens.tracks, histories[sampled.listens.users].ravel())
    np.testing.assert_allclose(popularity(sampled), expected, atol=1e-6)


def test_how_the_log_is_cut_up_changes_no_signal(scenes, noise, monkeypatch):
    def signals():
        block = Block(
            Evidence(scenes.training, noise(scenes.training)), np.arange(9, dtype=np.int32)
        )
        return measure_all(candidates_of(block), list(SIGNALS))

    expected = signals()
    monkeypatch.setattr("itemrec_assets.interactions.training.ROWS_A_SHARD", 700)
    monkeypatch.setattr("itemrec_assets.models.ranking.listens.ENTRIES_A_PART", 300)
    monkeypatch.setattr("itemrec_assets.models.ranking.stretches.MOVES_A_SORT", 500)
    np.testing.assert_allclose(signals(), expected, atol=1e-6)


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("radius", [1, 7, 100])
def test_counts_at_the_candidates_are_those_of_the_whole_walk(tmp_path, noise, radius, across):
    draw, ids = random.Random(0), [f"t{n:02}" for n in range(40)]
    sessions = [plays({f"u{n % 3}": draw.sample(ids, 12)}, start=100 * n) for n in range(40)]
    training = split(tmp_path, [e for each in sessions for e in each], positives=SESSIONS).training
    block = Block(Evidence(training, noise(training)), np.array([5, 5, 0, 39], np.int32))
    candidates = np.array([[*draw.sample(range(40), 25), NO_TRACK] for _ in range(4)], np.int32)
    walk = Walk("track", "track", radius, 0.5, across, (one_artist, 2))
    expected = np.take_along_axis(block.walk(walk).matrix.toarray(), candidates, 1)
    assert expected.any()
    np.testing.assert_allclose(Pairs(block, candidates).near(walk), expected, rtol=1e-5)
    assert not block.evidence.scratch.any()


def test_the_strongest_of_a_row_are_exact_and_ties_go_to_the_lower_column():
    values = np.random.default_rng(0).integers(0, 90, (20, 300)).astype(np.float32) ** 0.1
    best = strongest(sparse.csr_array(values), 30)
    np.testing.assert_array_equal(best.tracks, np.argsort(-values, axis=1, kind="stable")[:, :30])


def test_kinds_of_listening(tmp_path, noise):
    tracks = [{"track_id": id_, "creators": ["x"]} for id_ in "cd"]
    training = split(tmp_path, plays({"ann": "abcd", "bob": "dcba"}), tracks=tracks).training
    evidence = Evidence(training, noise(training))
    assert (trodden(evidence, slice(None), evidence.listens) > 0).tolist() == [
        1,
        1,
        0,
        0,
        0,
        1,
        1,
        0,
    ]
    runs = around(evidence, one_artist, 1) - FLOOR
    assert runs == pytest.approx([0, 0, 0.5, 0.5, 0.5, 0.5, 0, 0], abs=1e-3)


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
    pairs = Pairs(block, np.array([[1, 2, 3]], np.int32))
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
    pairs = Pairs(block, np.array([[1, 2, 3]], np.int32))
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
        values.append(measure_all(Pairs(block, np.tile(played[:90], (40, 1))), list(SIGNALS)))
    assert np.isfinite(values[0]).all()
    np.testing.assert_allclose(*values, atol=1e-5)
