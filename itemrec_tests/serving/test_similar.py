import numpy as np
import pytest

from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.resolve import Ambiguous, NotFound
from itemrec_tests.serving.by_hand import ids, publish, track


@pytest.fixture(scope="module")
def lengths(tmp_path_factory):
    rows = [
        track("seed", 0, 2),
        track("hit", 60, 10, listeners=99),
        track("peer", 30, 2),
        track("niche", 0, 0.5),
        track("blank", 0, 0, listeners=0),
    ]
    return publish(
        tmp_path_factory.mktemp("lengths"),
        rows,
        {"seed": ["peer"], "peer": ["seed", "hit"], "blank": []},
    )


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    rows = [
        track("1", title="Hello", artist="Adèle", listeners=90),
        track("2", title="Hello", artist="Lionel", listeners=40),
        track("3", title="Rain - Live", artist="Prince", listeners=4),
        track("4", title="Rain", artist="Prince", listeners=60),
        track("5", title="Prince", artist="Nobody", listeners=1),
        track("6", title="Nobody", artist="Lionel", listeners=30),
        track("7", title="1", artist="!!!"),
    ]
    return publish(tmp_path_factory.mktemp("names"), rows)


@pytest.mark.parametrize(
    ("similarity", "expected"),
    [
        ("dot", {"hit": 10, "peer": 3.4641, "niche": 1}),
        ("cosine", {"niche": 1, "peer": 0.866, "hit": 0.5}),
        ("limited", {"peer": 0.866, "hit": 0.5, "niche": 0.25}),
        ("served", {"peer": 0.5, "hit": 0.49005, "niche": 0.49005}),
    ],
)
def test_the_similarities_by_hand(lengths, similarity, expected):
    hits = lengths.similar("seed", 3, similarity=similarity)
    assert ids(hits) == list(expected)
    assert [hit.score for hit in hits] == pytest.approx(list(expected.values()), abs=1e-4)


def test_a_seed_of_which_nothing_is_known_gets_what_is_popular(lengths):
    for hits in (
        lengths.similar("blank"),
        lengths.radio("blank"),
        lengths.for_user(history=["blank"]),
    ):
        assert hits[0].track_id == "hit"
        assert np.isfinite([hit.score for hit in hits]).all()


def test_an_artist_gets_other_artists_by_their_best_known_tracks(music):
    assert ids(music.similar("rock band 0", 3)) == ["rock-1-0", "rock-2-0", "rock-3-0"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("1", "1"), ("ADELE - hello", "1"), ("hello lionel", "2"), ("rain", "4"), ("!!! 1", "7")],
)
def test_an_id_comes_first_and_then_the_most_played_version(names, name, expected):
    assert names.track(name).track_id == expected


@pytest.mark.parametrize(
    ("name", "candidates"), [("Hello", ["1", "2"]), ("Nobody", ["artist:Nobody", "6"])]
)
def test_an_ambiguous_name_lists_candidates_that_can_be_asked_for(names, name, candidates):
    with pytest.raises(Ambiguous) as error:
        names.similar(name)
    assert [candidate.name for candidate in error.value.candidates] == candidates
    assert all(names.similar(candidate) for candidate in candidates)


def test_a_well_known_artist_is_not_confused_with_an_obscure_song(names):
    assert names.similar("Prince") == names.similar("artist:Prince")
    assert names.similar("track:Prince") == names.similar("5")


def test_a_band_is_found_without_its_article(tmp_path):
    rows = [
        track("a", artist="The Gulls"),
        track("b", artist="The Terns"),
        track("c", title="Terns"),
    ]
    music = publish(tmp_path, rows)
    assert music.similar("gulls") == music.similar("The Gulls")
    assert ids(music.similar("b", artists="Gulls")) == ["a"]
    assert music.similar("Terns") == music.similar("c")


def test_an_id_may_have_the_prefix_wherever_a_track_is_named(tmp_path):
    rows = [
        track("a", title="Rain", artist="Ann"),
        track("b", title="Rain (Live)", artist="Ann"),
        track("track:b"),
    ]
    music = publish(tmp_path, rows)
    assert ids(map(music.track, ["track:a", "track:b", "track:track:b"])) == ["a", *["track:b"] * 2]
    assert ids(music.withdraw(["track:a"])) == ["a"]
    music.restore(["track:a"])
    assert not music.published.withdrawn()
    assert ids(music.withdraw(["track:Rain"])) == ["a", "b"]


def test_a_title_is_found_without_its_year_or_brackets(tmp_path):
    titles = [
        "Toy Story (1995)", "Toy Story 2 (1999)", "Seven (a.k.a. Se7en) (1995)", "Alive - 2007",
        "Heat", "Heat (1995)", "Up (2009)", "Up 2049 (2017)", "Emma (1996)", "Emma [2009]",
    ]  # fmt: skip
    rows = [track(str(at), at, title=title, artist=None) for at, title in enumerate(titles)]
    rows += [track(f"hit{n}", title=f"Up Hill {n}", listeners=99) for n in range(60)]
    films = publish(tmp_path, rows)
    names = ["toy story", "Toy Story 2", "Seven", "Alive", "Heat", "Up"]
    assert ids(map(films.track, names)) == list("012346")
    assert films.similar("Toy Story") == films.similar("0")
    with pytest.raises(Ambiguous) as error:
        films.similar("Emma")
    assert {candidate.name for candidate in error.value.candidates} == {"8", "9"}
    with pytest.raises(NotFound):
        films.similar("Toy")


def test_a_name_written_for_sorting_is_found_as_it_is_said(tmp_path):
    titles = [
        "Matrix, The (1999)", "Matrix Reloaded, The (2003)", "Beautiful Mind, A (2001)",
        "Good, the Bad and the Ugly, The (Buono, il brutto, il cattivo, Il) (1966)",
        "Atalante, L' (1934)", "Wall, The",
    ]  # fmt: skip
    rows = [track(str(at), at, title=title, artist=None) for at, title in enumerate(titles)]
    films = publish(tmp_path, [*rows, track("help", artist="Beatles, The")])
    said = [
        "The Matrix", "the matrix reloaded", "A Beautiful Mind", "The Good, the Bad and the Ugly",
        "L'Atalante", "The Wall",
    ]  # fmt: skip
    assert ids(map(films.track, said)) == list("012345")
    assert ids(map(films.track, ["The Matrix (1999)", "Matrix", "Matrix, The"])) == list("000")
    assert ids(films.search("The Matrix", n=1)) == ["0"]
    assert ids(films.similar("0", artists="The Beatles")) == ["help"]


def test_an_unknown_name_suggests_near_matches(names):
    with pytest.raises(NotFound, match="Adèle - Hello"):
        names.similar("adele helo")


@pytest.mark.parametrize("name", ["", " ", "artist:", "\udcff", "a\x00b", '"(*'])
def test_nonsense_is_not_found(names, name):
    with pytest.raises(NotFound):
        names.similar(name)


def test_the_cells_find_what_an_exact_scan_finds(tmp_path):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(30, 16))[np.arange(1500) % 30] + random.normal(0, 0.4, (1500, 16))
    rows = [track(str(i), vector=v, tags=[f"t{i % 7}"]) for i, v in enumerate(vectors)]
    rough, exact = publish(tmp_path, rows), Recommender.open(tmp_path, exact=True)
    rough.probes = (200,)
    assert len(rough.model().cells.near(vectors[0], 200)) < 300
    for rules in ({}, {"tags": ["t3"]}):
        found = [
            {(seed, hit.track_id) for seed in range(30) for hit in r.radio(str(seed), **rules)}
            for r in (rough, exact)
        ]
        assert len(found[0] & found[1]) >= 0.95 * len(found[1])
    assert len(rough.radio("0", n=900)) == 900
