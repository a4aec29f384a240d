from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.lineup import Lineup
from itemrec_tests.serving.by_hand import ids, publish, track

QUERIES = {
    "served": lambda r, seed, n, **rules: r.similar(seed, n, **rules),
    "cosine": lambda r, seed, n, **rules: r.similar(seed, n, similarity="cosine", **rules),
    "radio": lambda r, seed, n, **rules: r.radio(seed, n=n, **rules),
    "for-user": lambda r, seed, n, **rules: r.for_user(history=[seed], n=n, **rules),
}
every_query = pytest.mark.parametrize("ask", QUERIES.values(), ids=QUERIES)


def most_in_twenty(values):
    return max(max(Counter(values[i : i + 20]).values()) for i in range(len(values)))


@pytest.fixture(scope="module")
def oddities(tmp_path_factory):
    rows = [
        track("seed", 0, title="Start", artist="A"),
        track("seed-live", 0.1, title="Start - Live", artist="A"),
        track("song", 1, title="Song", artist="B", listeners=50),
        track("remaster", 1.1, title="Song (2011 Remaster)", artist="B"),
        track("cover", 1.2, title="Song", artist="C"),
        track("part", 1.3, title="Song (Part 2)", artist="B"),
        track("duet", 1.4, artist="D & C", creators=["D", "C"]),
        *(track(f"talk{i}", 0.5, podcast=True) for i in range(3)),
        *(track(f"mix{i}", 2 + i / 10, album="DJ Mix") for i in range(20)),
        *(track(f"bare{i}", 30 + i, title=None, artist=None) for i in range(20)),
    ]
    return publish(tmp_path_factory.mktemp("oddities"), rows)


@every_query
def test_the_caps_hold_in_any_twenty(music, ask):
    hits = ask(music, "rock-0-0", 90)
    assert len(set(ids(hits))) == 90
    assert most_in_twenty([hit.artist for hit in hits]) == 3
    assert most_in_twenty([hit.artist for hit in ask(music, "rock-0-0", 40, per_artist=1)]) == 1
    uncapped = ask(music, "rock-0-0", 90, per_artist=0, per_album=0)
    assert most_in_twenty([hit.artist for hit in uncapped]) > 3


@every_query
def test_filters_reach_past_the_served_list_and_combine(music, ask):
    assert sorted(ids(ask(music, "rock-0-0", 20, artists="JAZZ band 9"))) == [
        f"jazz-9-{number}" for number in range(6)
    ]
    hits = ask(
        music,
        "rock-0-0",
        99,
        tags=["jazz", "Funk"],
        year="1998..",
        exclude=["jazz-8-0", "nothing"],
        exclude_artists=["Funk Band 9"],
    )
    assert Counter(hit.artist for hit in hits) == {
        "Funk Band 8": 6,
        "Jazz Band 8": 5,
        "Jazz Band 9": 6,
    }
    assert ask(music, "rock-0-0", 5, year=1950) == []


@every_query
def test_n_come_back_whenever_n_exist(music, ask):
    assert len(set(ids(ask(music, "rock-0-0", 1000)))) == 179
    assert len(ask(music, "rock-0-0", 15, year=1995)) == 15


@every_query
def test_one_version_of_a_song_and_no_podcasts(oddities, ask):
    found = set(ids(ask(oddities, "seed", 100)))
    assert len(found & {"song", "remaster"}) == 1
    assert {"cover", "part", "bare0", "bare1"} <= found
    assert not found & {"seed", "seed-live", "talk0"}
    assert set(ids(ask(oddities, "talk0", 100, podcasts=True))) == {"talk1", "talk2"}


@every_query
def test_a_mix_of_twenty_artists_is_one_album(oddities, ask):
    assert sum(hit.album == "DJ Mix" for hit in ask(oddities, "seed", 20)) == 3


@every_query
@pytest.mark.parametrize(
    ("rules", "message"), [({"year": 1994}, "no release dates"), ({"tags": "jazz"}, "no tags")]
)
def test_a_filter_on_what_the_catalogue_lacks_says_so(oddities, ask, rules, message):
    with pytest.raises(ItemrecError, match=message):
        ask(oddities, "seed", 5, **rules)


def test_a_podcast_seed_gets_podcasts(oddities):
    assert ids(oddities.similar("talk0")) == ["talk1", "talk2"]


def test_an_artist_filter_finds_guests(oddities):
    assert ids(oddities.similar("seed", artists=["C"])) == ["cover", "duet"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"year": "nineties"}, "not a year"),
        ({"year": "1999..1990"}, "not a year"),
        ({"year": "19901999"}, "not a year"),
        ({"artists": ["Rock Bnad 1"]}, "artist:Rock Band 1"),
        ({"tags": ["jaz"]}, "tag:jazz"),
        ({"per_artist": -1}, "negative"),
        ({"n": 0}, "1 or more"),
        ({"similarity": "euclid"}, "cosine"),
    ],
)
def test_a_bad_rule_is_named(music, rules, message):
    with pytest.raises(ItemrecError, match=message):
        music.similar("rock-0-0", **rules)


@given(st.integers(0, 2**32), st.integers(1, 60), st.integers(1, 4), st.integers(1, 4))
def test_any_ranking_gives_a_list_within_the_rules(seed, n, per_artist, per_album):
    random = np.random.default_rng(seed)
    loose = np.full(60, -1)  # enough tracks under no cap that the caps never need to give way
    catalogue = SimpleNamespace(
        song_of=np.append(random.integers(0, 70, 100), np.arange(100, 160)),
        artist_of=np.append(random.integers(0, 6, 100), loose),
        album_of=np.append(random.integers(0, 9, 100), loose),
    )
    ranking = [(np.arange(end), -np.arange(end, dtype=np.float32)) for end in (30, 160)]
    tracks = Lineup(catalogue, (per_artist, per_album)).fill(ranking, n).tracks
    assert tracks[0] == 0
    assert len(set(catalogue.song_of[tracks])) == n
    for groups, cap in ((catalogue.artist_of, per_artist), (catalogue.album_of, per_album)):
        assert most_in_twenty([groups[t] if t < 100 else t for t in tracks]) <= cap
