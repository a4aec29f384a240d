from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest

from itemrec_assets.project.errors import ItemrecError
from itemrec_tests.serving.by_hand import GENRES, ids, publish, track


def degrees(hit):
    genre, artist, _ = hit.track_id.split("-")
    return GENRES[genre] + 3 * int(artist)


def heading(hits):
    return np.mean([degrees(hit) for hit in hits])


@pytest.mark.parametrize("jazz", ["jazz-5-0", "Jazz Band 5", "tag:jazz", "jazz"])
def test_a_like_pulls_and_a_dislike_pushes_by_their_weights(music, jazz):
    seed = "funk-5-0"
    stations = [
        music.radio(seed, f"{jazz}^3"),
        music.radio(seed, {jazz: 0.3}),
        music.radio(seed),
        music.radio({seed: 3, jazz: 1}),
        music.radio([seed, f"{jazz}^3"]),
    ]
    assert all(a < b for a, b in pairwise(map(heading, stations)))


def test_many_dislikes_do_not_drown_a_like(music):
    hits = music.radio("funk-5-0", [f"funk-4-{number}" for number in range(6)])
    assert {hit.track_id[:4] for hit in hits} == {"funk"}


def test_what_is_disliked_is_never_played(music):
    hits = music.radio("rock-0-0", ["Rock Band 1", "rock-2-0"], n=500)
    assert len(hits) == 180 - 8
    assert not {"rock-1-3", "rock-2-0"} & set(ids(hits))


def test_a_station_plays_everything_once_and_keeps_the_caps_between_calls(music):
    hits = list(music.station("Rock Band 0"))
    assert len(hits) == len(set(ids(hits))) == 180
    for start in range(80):
        assert max(Counter(hit.artist for hit in hits[start : start + 20]).values()) <= 3


def test_transitions_are_smoother_than_the_order_of_scores(music):
    hits = list(islice(music.station("funk-5-0"), 80))
    ranked = sorted(hits, key=lambda hit: -hit.score)
    steps = [np.abs(np.diff([degrees(hit) for hit in order])).mean() for order in (hits, ranked)]
    assert steps[0] < 0.7 * steps[1]


def test_the_dial_moves_from_the_popular_to_the_unknown(music):
    def obscurity(explore):
        return np.mean([int(i[-1]) for i in ids(music.radio("funk-5-0", explore=explore))])

    assert obscurity(0) < obscurity(0.7) < obscurity(1)
    first, again, other = (music.radio("funk-5-0", explore=1, shuffle=s) for s in (1, 1, -2))
    assert first == again != other


def test_each_track_names_the_like_that_it_is_closest_to(music):
    for hit in music.radio(["Rock Band 9", "Funk Band 0"]):
        liked = "Rock Band 9" if hit.track_id.startswith("rock") else "Funk Band 0"
        assert hit.reason == f"closest to {liked}"


def test_an_id_that_looks_weighted_is_an_id(tmp_path):
    recommender = publish(tmp_path, [track("x^2"), track("x", 90)])
    assert ids(recommender.radio("x^2")) == ["x"]


@pytest.mark.parametrize(
    ("station", "message"),
    [
        ({"like": "rock-0-0", "dislike": "Title rock-0-0"}, "both liked and disliked"),
        ({"like": [], "dislike": "rock-0-0"}, "something to like"),
        ({"like": "rock-0-0^0"}, "weight"),
        ({"like": {"rock-0-0": float("nan")}}, "weight"),
        ({"like": "rock-0-0", "explore": float("nan")}, "explore"),
    ],
)
def test_a_station_that_makes_no_sense_is_refused(music, station, message):
    with pytest.raises(ItemrecError, match=message):
        music.radio(**station)


@pytest.mark.parametrize(
    ("name", "meant"), [("funk", "tag:funk"), ("rock", "tag:rock"), ("queen", "artist:Queen")]
)
def test_a_name_means_the_better_known_of_a_tag_and_its_namesakes(tmp_path, name, meant):
    rows = [
        track("obscure-artist", 0, artist="Funk", listeners=2),
        track("obscure-song", 20, title="Rock", listeners=2),
        track("star", 40, artist="Queen", listeners=50),
        track("hit", 60, tags=["funk", "rock", "queen"], listeners=90),
        *(track(f"usual{i}", 80 + i, tags=["funk", "rock", "queen"]) for i in range(2)),
    ]
    music = publish(tmp_path, rows)
    assert music.radio(name) == music.radio(meant)
