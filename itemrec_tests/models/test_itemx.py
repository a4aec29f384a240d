import logging
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from itemrec_assets.interactions import training as stored
from itemrec_assets.models.itemx import GROUPS, ITEMX, resume
from itemrec_assets.models.itemx.evidence import ARTIST_CAP, PERSON_CAP, Evidence
from itemrec_assets.models.itemx.state import FILE
from itemrec_assets.models.itemx.views import FEWEST_PAIRS, FULL_PAIRS, schedule
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError, TooLarge
from itemrec_assets.project.settings import ModelSettings
from itemrec_tests.worked import NO_FILTERS, plays, split

SETTINGS = ModelSettings()
QUICK = {**ITEMX.defaults, "epochs": 5}
SCENES, SIZE = 8, 60
HIT = "0-00"
TRACKS = [
    {"track_id": f"{s}-{n:02}", "creators": [f"artist {s}-{n % 6}"], "tags": [f"scene {s}"]}
    for s in range(SCENES)
    for n in range(SIZE)
]
UNPLAYED = [
    {"track_id": "blank"},
    {"track_id": "debut", "creators": ["newcomer"], "tags": ["scene 5"]},
    {"track_id": "debut too", "creators": ["newcomer"], "tags": ["scene 5"]},
    {"track_id": "release", "creators": ["artist 3-1"], "tags": ["scene 3"]},
]


def histories(people=800):
    """Each person keeps to one scene, and prefers its first tracks."""
    draw, ranks = random.Random(0), range(SIZE)
    weights = [1 / (3 + rank) for rank in ranks]
    return {
        f"person {p}": [f"{p % SCENES}-{n:02}" for n in draw.choices(ranks, weights, k=14)]
        for p in range(people)
    }


class Model:
    def __init__(self, training, embedding=None, **parameters):
        self.training, self.ids = training, training.tracks["track_id"].to_list()
        self.embedding = embedding or ITEMX.fit(training, SETTINGS, QUICK | parameters).similarity

    def similar(self, seed, n=20):
        seeds, every = np.array([self.ids.index(seed)]), np.ones(len(self.ids), bool)
        return [self.ids[track] for track in self.embedding.neighbours(seeds, every, n).tracks[0]]

    def vectors(self, ids):
        return self.embedding.vectors[[self.ids.index(id_) for id_ in ids]]


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    return split(folder, plays(histories()), tracks=TRACKS + UNPLAYED).training


@pytest.fixture(scope="module")
def model(training):
    return Model(training)


def with_bot(training, folder, sessions):
    """The same listens, and those of one more person: a row of track numbers for each session."""
    listens = training.scan("listens").collect()
    listeners = (
        np.repeat(np.arange(len(sessions)), sessions.shape[1]) + listens["listener"].max() + 1
    )
    bot = pl.DataFrame({"listener": listeners, "track": sessions.ravel()}).with_columns(
        user=listens["user"].max() + 1, timestamp=listens["timestamp"].max(), positive=True
    )
    listens = pl.concat([listens, bot], how="diagonal_relaxed")
    listens.write_parquet(folder / "listens.parquet")
    counts = np.bincount(listens["track"], minlength=len(training))
    training.tracks.with_columns(listeners=counts).write_parquet(folder / "tracks.parquet")
    return replace(training, folder=folder)


def test_the_loss_falls_and_is_given_for_each_epoch(training):
    losses = ITEMX.fit(training, SETTINGS, QUICK).losses
    assert len(losses) == 5
    assert losses[-1] < losses[0] < np.log(64)


def test_a_new_release_is_in_its_artists_lists_from_the_first_day(model):
    artist = {f"3-{n:02}" for n in range(1, SIZE, 6)}
    assert set(model.similar("release", 5)) <= artist
    assert "release" in model.similar("3-55")


def test_an_unknown_artist_is_placed_by_its_tags(model):
    first, *rest = model.similar("debut", 10)
    assert first == "debut too"
    assert all(track.startswith("5-") for track in rest)


def test_a_track_of_which_nothing_is_known_has_a_vector_but_is_in_no_list(model):
    assert 0 < np.linalg.norm(model.vectors(["blank"])) < np.inf
    assert not any("blank" in model.similar(track["track_id"]) for track in TRACKS[::7])


def test_never_played_tracks_change_no_bit_of_the_others(model, tmp_path):
    without = Model(split(tmp_path, plays(histories()), tracks=TRACKS).training)
    np.testing.assert_array_equal(model.vectors(without.ids), without.vectors(without.ids))


def test_length_grows_with_popularity(model):
    lengths = np.linalg.norm(model.embedding.vectors, axis=1)
    ordered = lengths[np.argsort(model.training.tracks["listeners"].to_numpy())]
    assert (np.diff(ordered) > -1e-5).all()
    assert ordered[-1] > 1.3 * ordered[0]


@pytest.mark.parametrize("factors", [2, 3, 16])
def test_vectors_have_exactly_the_factors_asked_for(training, factors):
    vectors = ITEMX.fit(training, ModelSettings(factors=factors), QUICK).similarity.vectors
    assert vectors.shape == (len(training), factors)
    assert (np.linalg.norm(vectors, axis=1) > 0.99).all()


def test_two_threads_find_the_scenes_too(training):
    model = Model(replace(training, compute=Compute(2, 10**9)))
    assert all(track.startswith("2-") for track in model.similar("2-05"))


def test_many_shards_give_the_same_evidence_and_find_the_scenes(training, tmp_path, monkeypatch):
    whole = Evidence.of(training, tmp_path)
    monkeypatch.setattr(stored, "ROWS_A_SHARD", 1500)
    parts = Evidence.of(training, tmp_path)
    assert (len(whole.shards), len(parts.shards)) == (1, 7)
    for name in "mass", "track_people", "artist_people", "people", "listens":
        np.testing.assert_allclose(getattr(parts, name), getattr(whole, name), rtol=1e-6)
    model = Model(training)
    assert all(track[0] == str(s) for s in range(SCENES) for track in model.similar(f"{s}-05"))


def test_a_model_that_cannot_fit_is_refused(training):
    with pytest.raises(TooLarge, match="itemx for 484 tracks"):
        Model(replace(training, compute=Compute(1, 10**6)))


def test_a_group_that_is_switched_off_has_no_effect(training):
    model = Model(training, features=["creator"])
    assert not all(track.startswith("5-") for track in model.similar("debut", 10)[1:])


def test_an_unknown_group_is_refused(training):
    with pytest.raises(ItemrecError, match=r"'mood'.*creator, album"):
        Model(training, features=["mood"])


@pytest.mark.parametrize("planted", ["debut", "4-59"])
def test_a_bot_cannot_plant_a_track_beside_a_hit(model, tmp_path, planted):
    pair = [model.ids.index(HIT), model.ids.index(planted)]
    attacked = with_bot(model.training, tmp_path, np.tile(pair, (50_000, 1)))
    similar = Model(attacked, features=list(GROUPS)).similar(HIT, 40)
    assert all(track.startswith("0-") for track in similar)


def test_a_bot_cannot_plant_an_artist_beside_a_hit(tmp_path):
    spam = [{"track_id": f"spam {n}", "creators": ["spammer"]} for n in range(500)]
    training = split(tmp_path / "log", plays(histories()), tracks=TRACKS + spam).training
    sessions = len(TRACKS) + np.arange(100_000).reshape(-1, 5) % 499
    sessions[:, 2] = 0
    attacked = with_bot(training, tmp_path, sessions)
    mass = Evidence.of(attacked, tmp_path).mass
    assert mass[len(TRACKS) :].sum() == pytest.approx(ARTIST_CAP, rel=0.01)
    assert all(track.startswith("0-") for track in Model(attacked).similar(HIT, 40))


def test_one_person_weighs_no_more_than_the_cap_in_all(tmp_path):
    log = plays(histories(20) | {"bot": [f"spam {n}" for n in range(3000)]})
    training = split(tmp_path, log).training
    spam = training.tracks["track_id"].str.starts_with("spam").to_numpy()
    assert Evidence.of(training, tmp_path).mass[spam].sum() == pytest.approx(PERSON_CAP, rel=1e-3)


def test_a_hit_that_everybody_plays_heads_no_list(tmp_path):
    log = {person: [*own[:7], "anthem", *own[7:]] for person, own in histories().items()}
    model = Model(split(tmp_path, plays(log), tracks=TRACKS).training)
    assert not any("anthem" in model.similar(track["track_id"], 3) for track in TRACKS[::3])


def test_one_persons_sessions_are_enough(tmp_path):
    sessions = enumerate(histories(400).values())
    log = [event for n, tracks in sessions for event in plays({"me": tracks}, start=100 * n)]
    training = split(tmp_path, log, positives=NO_FILTERS | {"listener": "session"}).training
    model = Model(training)
    lists = [(seed, model.similar(seed, 10)) for seed in model.ids[::9]]
    assert np.mean([track[0] == seed[0] for seed, similar in lists for track in similar]) > 0.9


def test_small_logs_get_enough_steps_and_big_ones_fewer_draws():
    def pairs(entries):
        return entries * np.prod(schedule(entries, entries))

    assert pairs(500) == FEWEST_PAIRS
    assert pairs(200_000) == 200_000
    assert pairs(4 * FULL_PAIRS) == 2 * FULL_PAIRS


@pytest.fixture(scope="module")
def state(training, tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    resume(training, SETTINGS, QUICK, None, folder)
    return folder


@pytest.mark.parametrize(
    ("minute", "rows"),
    [(1000, 10**6), (-1000, 10**6), (1000, 1500)],
    ids=["later", "late", "shards"],
)
def test_a_warm_start_learns_new_tracks_and_keeps_the_lists(
    model, state, tmp_path, monkeypatch, minute, rows
):
    monkeypatch.setattr(stored, "ROWS_A_SHARD", rows)
    fans = {f"fan {n}": [f"6-0{n}", f"6-1{n}", "0 new", f"6-2{n}", f"6-3{n}"] for n in range(10)}
    newer = split(tmp_path, plays(histories()) + plays(fans, minute), tracks=TRACKS).training
    warm = Model(newer, resume(newer, SETTINGS, QUICK, state, tmp_path))
    assert all(track.startswith("6-") for track in warm.similar("0 new", 10))
    seeds = [track["track_id"] for track in TRACKS[::5]]
    assert np.mean([len({*model.similar(s)} & {*warm.similar(s)}) / 20 for s in seeds]) > 0.9
    assert "track:0 new" in pl.read_parquet(tmp_path / FILE)["name"]


def test_the_state_names_no_person(state):
    table = pl.read_parquet(state / FILE)
    assert table.select(pl.col(pl.String)).columns == ["name"]
    assert set(table["name"].str.split(":").list.first()) == {"creator", "tags", "track"}


def test_a_state_from_other_settings_or_from_the_future_is_not_used(
    training, state, tmp_path, caplog
):
    older = split(tmp_path, plays(histories(), start=-1000), tracks=TRACKS).training
    for data, change, reason in (training, {"radius": 2}, "settings"), (older, {}, "later events"):
        with caplog.at_level(logging.INFO):
            resumed = resume(data, SETTINGS, QUICK | change, state, None)
        np.testing.assert_array_equal(resumed.vectors, Model(data, **change).embedding.vectors)
        assert reason in caplog.text
