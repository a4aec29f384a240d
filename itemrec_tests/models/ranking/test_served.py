"""The lists that users get."""

import random
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.itemx import ITEMX
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.ranking import blocks, candidates, memory, on_demand
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.on_demand import OnDemand, served_of, stored_served
from itemrec_assets.models.ranking.ranker import Ranker, learn_ranker
from itemrec_assets.models.ranking.served import Served, published_lists
from itemrec_assets.models.ranking.signals import SIGNALS
from itemrec_assets.models.ranking.traits import appeal
from itemrec_assets.models.ranking.walks import Block
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.compute import IDLE, Compute
from itemrec_assets.project.errors import TooLarge
from itemrec_assets.project.settings import ModelSettings
from itemrec_tests.worked import NO_FILTERS, plays, split

FIXED = Ranker.fixed()
SESSIONS = NO_FILTERS | {"listener": "session"}


@pytest.fixture(scope="module")
def served(scenes, noise):
    return served_of(scenes.training, noise(scenes.training), FIXED)


@pytest.fixture(scope="module", params=["fixed", "learned"])
def ranker(request, scenes, noise):
    if request.param == "fixed":
        return FIXED
    learned = learn_ranker(scenes, noise(scenes.training), ModelSettings())
    assert learned.learned
    return learned


def named_lists(training, ranker=FIXED):
    """As published, over a real embedding."""
    embedding = ITEMX.fit(training, ModelSettings(factors=32), ITEMX.defaults).similarity
    ids, lists = training.tracks["track_id"].to_list(), published_lists(training, embedding, ranker)
    assert (lists.scores[:, :-1] >= lists.scores[:, 1:]).all()
    assert (lists.scores[lists.tracks != NO_TRACK] >= 0).all()
    named = {
        seed: [ids[track] for track in row if track != NO_TRACK]
        for seed, row in zip(ids, lists.tracks, strict=True)
    }
    for seed, row in named.items():
        assert len(set(row) - {seed}) == len(row) == min(100, len(ids) - 1)
    return named


@pytest.mark.parametrize("n", [5, 100, 250, 700])
def test_lists_are_full_and_follow_the_scorer_and_the_mask(served, scenes, n):
    seeds, among = np.arange(0, 600, 13), scenes.training.played & (np.arange(600) % 3 > 0)
    dense = served.scorer(np.arange(600))(seeds)
    for seed, row, scores in zip(
        seeds, served.neighbours(seeds, among, n).tracks, dense, strict=True
    ):
        expected = [track for track in np.argsort(-scores) if among[track] and track != seed]
        listed = row[row != NO_TRACK]
        assert set(listed) == set(expected[:n])
        np.testing.assert_allclose(scores[listed], scores[expected[:n]], atol=1e-7)


def test_every_list_holds_twenty_warm_tracks_and_only_played_ones(served, scenes):
    assert scenes.training.warm[served.lists.tracks].sum(axis=1).min() >= 20
    assert scenes.training.played[served.lists.tracks].all()
    assert not scenes.training.played.all()


def test_it_survives_storage(served, tmp_path):
    served.save(tmp_path)
    ask = np.arange(9), np.ones(600, bool), 120
    np.testing.assert_array_equal(Served.load(tmp_path).neighbours(*ask), served.neighbours(*ask))


def test_a_huge_catalogue_gives_the_same_lists_on_demand(scenes, noise, tmp_path, monkeypatch):
    training, plain = scenes.training, noise(scenes.training)
    audio = plain.directions(np.arange(600))[::-1, :20].copy()
    embedding = AudioEmbedding(plain.vectors, plain.known, audio.__getitem__, ~plain.known)
    monkeypatch.setitem(SIGNALS, "sounds_alike", SIGNALS["sounds_alike"]._replace(fixed_weight=9))
    whole = served_of(training, embedding, Ranker.fixed())
    monkeypatch.setattr(on_demand, "MOST_RANKED_AHEAD", 599)
    monkeypatch.setattr(on_demand, "MOST_RANKED_HERE", 100)
    served = served_of(training, embedding, Ranker.fixed())
    assert isinstance(served, OnDemand)
    served.ranked(np.array([9, 500]))
    served.save(tmp_path)
    stored, every = stored_served(tmp_path, training), np.arange(600)
    assert stored.seeds.tolist() == [9, 500]
    for seeds in np.array([500, 3, 9, 3]), every[::-1], every[:0]:
        ask = seeds, training.played, 120
        np.testing.assert_array_equal(stored.neighbours(*ask), whole.neighbours(*ask))
    np.testing.assert_array_equal(stored.scorer(every)(every[:9]), whole.scorer(every)(every[:9]))


def test_a_catalogue_that_cannot_fit_is_refused(scenes, noise):
    training = scenes.training.on(Compute(1, 700_000))
    with pytest.raises(TooLarge, match="Ranking a catalogue of 600 tracks needs"):
        published_lists(training, noise(training), FIXED)


def test_the_memory_to_rank_counts_the_blocks_of_two_threads():
    assert memory.memory_to_rank(100_000, 150, 10_000_000) == (160 + 300 + 2 * 150) * 10**6


def test_a_list_depends_on_neither_the_other_seeds_nor_the_threads(scenes, noise):
    training, seeds = scenes.training, np.array([599, 3, 250, 4])
    whole = published_lists(replace(training, compute=Compute(2, 10**9)), noise(training), FIXED)
    part = published_lists(training, noise(training), FIXED, seeds)
    np.testing.assert_array_equal(part.tracks, whole.tracks[seeds])
    assert published_lists(training, noise(training), FIXED, seeds[:0]).tracks.shape == (0, 100)


def test_new_releases_appear_in_their_artists_lists_without_flooding_them(scenes_log, tmp_path):
    train, _, tracks = scenes_log
    day = {"release_date": date(2024, 1, 1)}
    album = [{"track_id": f"new{n}", "creators": ["00-0"], **day} for n in range(12)]
    single = {"track_id": "new-single", "creators": ["01-0"]}
    ignored = {"track_id": "old", "creators": ["01-0"], "release_date": date(1990, 1, 1)}
    lists = named_lists(split(tmp_path, train, tracks=[*tracks, *album, single, ignored]).training)

    def new(seed, top):
        return [id_ for id_ in lists[seed][:top] if id_.startswith("new")]

    own = [f"00-{n:02}" for n in range(0, 30, 3)]
    assert all(0 < len(new(seed, 20)) <= 3 and len(new(seed, 100)) <= 5 for seed in own)
    assert len({id_ for seed in own for id_ in new(seed, 100)}) == 12
    assert new("01-03", 20) == ["new-single"]
    assert "old" not in lists["01-03"]
    assert not new("02-00", 100)
    assert lists["new0"][0].startswith("new")
    assert lists["new-single"][0].startswith("01-")


def test_a_tiny_catalogue_lists_all_that_there_is(tmp_path):
    tracks = [{"track_id": "a", "creators": ["x"]}, {"track_id": "y", "creators": ["x"]}]
    training = split(tmp_path, plays({"ann": "abc"}), tracks=[*tracks, {"track_id": "z"}]).training
    assert named_lists(training)["a"][2:] == ["y", "z"]


def test_one_hit_does_not_head_every_list(scenes_log, tmp_path, ranker):
    train, _, tracks = scenes_log
    hit = plays({f"old{n}": ["hit"] for n in range(300)}, start=4)
    lists = named_lists(split(tmp_path, train + hit, tracks=tracks).training, ranker)
    assert np.mean([row[0] == "hit" for row in lists.values()]) < 0.1


def test_one_bot_cannot_plant_a_recommendation(scenes_log, tmp_path, ranker):
    train, _, tracks = scenes_log
    ids = [f"00-{n:02}" for n in range(30)]
    draw = random.Random(1)
    fans = plays({f"fan{n}": draw.sample(ids, 8) for n in range(60)})
    bot = [e for n in range(1000) for e in plays({"bot": ["00-00", "spam"]}, start=100 * n)]
    training = split(tmp_path, train + fans + bot, tracks=tracks, positives=SESSIONS).training
    assert "spam" not in named_lists(training, ranker)["00-00"][:20]


def test_a_log_of_one_person_still_gives_good_lists(tmp_path):
    draw = random.Random(0)
    moods = [[f"{mood}-{n}" for n in range(10)] for mood in range(5)]
    sessions = [plays({"me": draw.sample(moods[n % 5], 4)}, start=100 * n) for n in range(200)]
    events = [event for session in sessions for event in session]
    lists = named_lists(split(tmp_path, events, positives=SESSIONS).training)
    assert np.mean([id_[0] == seed[0] for seed, row in lists.items() for id_ in row[:5]]) > 0.95


@pytest.mark.parametrize("only_warm", [False, True])
def test_the_embedding_offers_its_nearest_of_the_most_popular(
    scenes, noise, monkeypatch, only_warm
):
    training, embedding = scenes.training, noise(scenes.training)
    monkeypatch.setattr(candidates, "WARM_POOL" if only_warm else "PLAYED_POOL", 40)
    seeds = np.arange(0, 600, 7, dtype=np.int32)

    def offered():
        return candidates.nearest(only_warm)(Block(Evidence(training, embedding), seeds), 5)

    appeals = appeal(Evidence(training, embedding)) * (training.warm if only_warm else 1)
    pool = np.isin(np.arange(600), np.argsort(-appeals, kind="stable")[:40])
    nearest = embedding.neighbours(seeds, pool, 5).tracks
    np.testing.assert_array_equal(offered(), nearest)
    monkeypatch.setattr(candidates, "PLENTY_WARM", 10)
    np.testing.assert_array_equal(offered(), nearest if only_warm else NO_TRACK)


@pytest.mark.parametrize(("spare", "threads"), [(0.5, 2), (3.5, 5), (50, 8)])
def test_ranking_takes_the_threads_that_the_budget_has_room_for(scenes, spare, threads):
    compute = Compute(8, IDLE + int(spare * memory.BYTES_A_THREAD))
    evidence = Evidence(scenes.training.on(compute), Embedding(np.ones((1, 64)), np.ones(1, bool)))
    assert memory.threads_with_room(evidence) == threads


def test_a_late_second_try_at_a_shard_spoils_no_list(served, scenes, noise, monkeypatch):
    """As when a worker that was given up for dead, and has fewer threads, carries on."""

    def twice(compute, work, shards):
        for shard in shards:
            files = work(shard, replace(compute, threads=2))
            work(shard, compute)
            yield files

    monkeypatch.setattr(Compute, "map", twice)
    monkeypatch.setattr(blocks, "BLOCKS_A_THREAD", 1)
    again = served_of(scenes.training, noise(scenes.training), FIXED)
    np.testing.assert_array_equal(again.lists, served.lists)
