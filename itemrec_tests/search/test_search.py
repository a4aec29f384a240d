import os
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.search import schema, taste
from itemrec_assets.serving.search.index import SearchIndex
from itemrec_tests.serving.by_hand import ids, publish, track


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("AC/DC", "acdc"),
        ("acdc volt", "acdc"),
        ("!!!", "chk"),
        ("!!! - dance hall", "chk"),
        ("P!nk", "pink"),
        ("pink so long", "pink"),
        ("DEJA ETE", "zoe"),
        ("zoe sorensen", "zoe"),
        ("ГРУППА ВЕТРА", "ru"),
        ("gruppa vetra", "ru"),
        ("大海", "zh"),
        ("林小雨 月亮", "zh"),
        ("さくら", "ja"),
        ("봄날", "ko"),
        ('title:"a" OR (b*) ~2 [c TO d]', "syntax"),
        ("volt ro", "acdc"),
        ("vlot road", "acdc"),
        ("voltroad", "acdc"),
        ("sorenzen dej", "zoe"),
        ("the harbour low tide", "tide"),
        ("low tide by the harbour", "tide"),
        ("the harbour low tide 2011 remaster", "tide-r"),
        ("low tide", "tide-r"),
        ("lighthouses", "talk"),
        ("calm-rock", "calm-rock"),
        ("bare", "bare"),
        ("jazz laid back", "calm"),
        ("boogaloo", "funk-1-0"),
        ("fennholm", "rock-0-0"),
    ],
)
def test_the_track_comes_first(music, text, first):
    assert ids(music.search(text))[0] == first


def test_nonsense_finds_nothing(music):
    assert music.search("qzxqzx wvwvwv") == music.suggest("qzxqzx") == music.suggest(" ") == []


@given(st.text(st.characters(exclude_categories=()), min_size=1, max_size=40))
def test_any_text_is_only_text(music, text):
    assert len(music.search(text, 3, tags="rock")) <= 3
    assert len(music.suggest(text, 3)) <= 3


@pytest.mark.parametrize(
    ("query", "words"),
    [({"text": "a" * 401}, "400"), ({}, "nothing to search"), ({"text": "a", "kind": "x"}, "kind")],
)
def test_a_bad_search_is_refused(music, query, words):
    with pytest.raises(ItemrecError, match=words):
        music.search(**query)


def test_a_name_resolves_by_the_main_artist_alone(music):
    assert music.track("Ada Vell - Gulls").track_id == "duet"


def test_an_artists_name_is_not_capped_unless_asked(music):
    own = [f"rock-3-{number}" for number in range(6)]
    assert ids(music.search("rock band 3", 6)) == own
    assert set(ids(music.search("rock band 3", 8, like="rock-3-0"))) >= set(own)
    assert Counter(h.artist for h in music.search("rock", 20, per_artist=2))["Rock Band 3"] == 2


def test_a_song_appears_once(music):
    assert sum(hit.title.startswith("Low Tide") for hit in music.search("harbour")) == 1


def test_taste_orders_the_matches_and_brings_caps(music):
    assert ids(music.search("laid back", like="jazz-0-0")) == ["calm", "calm-rock"]
    assert ids(music.search("laid back", like="rock-0-0")) == ["calm-rock", "calm"]
    hits = music.search("funk", like="Jazz Band 0")
    assert hits[0].artist == "Funk Band 9"
    assert max(Counter(hit.artist for hit in hits).values()) == 3


def test_a_description_that_nothing_fits_in_full_goes_by_its_tags(tmp_path):
    rows = [
        *(track(f"jazz{i}", i, tags=["jazz"], listeners=1) for i in range(30)),
        *(track(f"rock{i}", 90, tags=["rock"], listeners=99) for i in range(60)),
        track("pun", 1, title="Mack Said", listeners=99),
        track("band", 90, artist="Laid Back"),
    ]
    music = publish(tmp_path, rows)
    found = ids(music.search("jazz laid back", 40, like="jazz0"))
    assert set(found) == {*(f"jazz{i}" for i in range(30)), "band"}
    assert found[0] == "jazz0"
    assert ids(music.search("jaz", 1, like="jazz0")) == ["jazz0"]


def test_fields_filter(music):
    assert ids(music.search("jazz laid back", like="Jazz Band 0", year="1955..1965")) == ["calm"]
    assert {h.artist for h in music.search("band", tags="funk", year=1994)} == {"Funk Band 4"}
    assert len(music.search(artists="jazz band 1")) == 6
    assert ids(music.search(artists="Jazz Band 1", top=True)) == [
        "jazz-1-0",
        "jazz-1-1",
        "jazz-1-2",
    ]


def test_n_come_back_however_many_the_rules_throw_out(music):
    most = [f"rock-{artist}-{number}" for artist in range(10) for number in range(6)][:-1]
    assert ids(music.search("rock band", 1, exclude=most)) == ["rock-9-5"]


def test_artists_and_albums(music):
    [artist] = music.search("foghorn", kind="artist")
    assert (artist.track_id, artist.reason) == ("rock-0-0", "artist: Rock Band 0")
    assert ids(music.search("jazz album 4", 1, kind="album", exclude="jazz-4-0")) == ["jazz-4-1"]
    suggestions = music.suggest("harbour low ti")
    assert [each.kind for each in suggestions[:2]] == ["track", "album"]
    assert music.about(suggestions[1].ask).name == "Low Tide"
    assert music.suggest("harbour")[0].ask == "artist:The Harbour"


def test_a_withdrawn_track_is_in_no_answer(folder, tmp_path):
    music = Recommender.open(shutil.copytree(folder, tmp_path / "copy"))
    music.withdraw(["acdc", "rock-0-0", "jazz-2-1", "tide"])
    assert music.search("volt road") == music.suggest("AC/DC") == []
    assert ids(music.search("foghorn", kind="artist")) == ["rock-0-1"]
    assert ids(music.playlist(produced_by="Ivo Marl")) == ["jazz-3-1"]
    assert ids(music.playlist("SELECT 'acdc' UNION SELECT 'chk'")) == ["chk"]
    assert "rock-0-0" not in ids(music.about("Rock Band 0").top_songs)
    assert music.about("Ivo Marl").related["produced"] == ["Title jazz-3-1"]
    assert music.about("The Harbour").albums == []
    with pytest.raises(ItemrecError):
        music.about("tide")


def test_a_read_only_folder_is_left_as_it_is(music, tmp_path, monkeypatch):
    copy = shutil.copytree(music.model().folder / "search", tmp_path / "search")
    for lock in copy.glob("*.lock"):
        lock.unlink()
    before = set(copy.iterdir())
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    assert SearchIndex(copy).find("volt road")[0].exact
    assert set(copy.iterdir()) == before


@pytest.mark.parametrize("text", ["even", "north", "south", ""])
@pytest.mark.parametrize("many_tokens", [0, 200])
def test_cell_tokens_keep_the_exact_best(tmp_path_factory, monkeypatch, text, many_tokens):
    """With the limits scaled down, so that 600 tracks are too many to score."""
    monkeypatch.setattr("itemrec_assets.serving.search.text.MANY_TOKENS", many_tokens)
    monkeypatch.setattr(schema, "POPULAR_DOCUMENTS", 200)
    monkeypatch.setattr(taste, "CANDIDATES", 60)
    folder = tmp_path_factory.getbasetemp() / "circle"
    if not folder.exists():
        listeners = np.random.default_rng(0).integers(50, 60, 600).tolist()
        tags = [[["even", "odd"][n % 2], ["north", "south"][n // 300]] for n in range(600)]
        rows = [
            track(f"t{n}", n * 0.6, artist="One", tags=tags[n], listeners=listeners[n])
            for n in range(600)
        ]
        publish(folder, rows)
    query = {"text": text, "n": 10, "like": "t100", "per_artist": 0}
    exact = Recommender.open(folder, exact=True).search(**query)
    assert len(exact) == 10
    assert [hit.score for hit in Recommender.open(folder).search(**query)] == [
        h.score for h in exact
    ]
