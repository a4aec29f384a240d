import json

import httpx
import pytest
from click.testing import CliRunner

from itemrec_assets.cli.main import main
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.graph import database
from itemrec_assets.serving.resolve import Ambiguous, NotFound
from itemrec_tests.knowledge.facts_by_hand import build
from itemrec_tests.serving.by_hand import ids, publish, track, write
from itemrec_tests.serving.running import serving

ROCK, FUNK = "Rock Band 0", "Funk Band 1"
BANDMATES = """
    SELECT t.track_id FROM entities p
    JOIN edges m ON m.subject = p.id AND m.relation = 'member_of'
    JOIN edges made ON made.subject = m.object AND made.relation = 'performed'
    JOIN tracks t ON t.id = made.object
    WHERE p.key = name_key('IVO MARL') ORDER BY t.track_id DESC"""


@pytest.mark.parametrize(
    ("query", "artists"),
    [
        ({"member_died": 2012}, {ROCK, FUNK}),
        ({"member_died": "1990..1999"}, {ROCK}),
        ({"member_died": 2013}, set()),
        ({"member_born": "..1970"}, {ROCK, FUNK}),
        ({"died": 2012}, {"Ada Vell & Bo"}),
        ({"formed": "1989.."}, {FUNK}),
        ({"member": "ivo marl"}, {ROCK}),
        ({"shares_member_with": ROCK}, {FUNK, "Ada Vell & Bo"}),
        ({"produced_by": "Ivo Marl"}, {"Jazz Band 2", "Jazz Band 3"}),
        ({"label": "tarn records"}, {ROCK}),
        ({"genre": "boogaloo"}, {FUNK}),
        ({"origin": "Norland"}, {ROCK}),
        ({"award": "Glass Prize"}, {ROCK}),
        ({"member_died": 2012, "formed": 1990}, {FUNK}),
        ({"member_died": 2012, "tags": "rock"}, {ROCK}),
        ({"sql": BANDMATES, "formed": 1990}, set()),
    ],
)
def test_short_forms(music, query, artists):
    assert {hit.artist for hit in music.playlist(**query)} == artists


def test_a_playlist_has_reasons_caps_and_an_order(music):
    hits = music.playlist(member_died=2012, n=6)
    assert set(ids(hits)) == {f"{band}-{n}" for band in ("rock-0", "funk-1") for n in range(3)}
    assert hits[0].reason == "Ada Vell died 2012-03"
    assert ids(music.playlist(member_died=2012, like="jazz-0-0", n=2)) == ["funk-1-5", "funk-1-4"]
    assert ids(music.playlist(BANDMATES, 2)) == ["rock-0-5", "rock-0-4"]


def test_no_dates_at_all_are_told_from_none_in_those_years(music, tmp_path):
    assert music.playlist(member_died=1900) == []
    with pytest.raises(NotFound, match="no such dates"):
        publish(tmp_path, [track("a"), track("b")]).playlist(member_died=2012)


def test_an_unknown_name_gets_suggestions(music):
    with pytest.raises(NotFound, match="Tarn Records"):
        music.playlist(label="Tarn Recods")
    with pytest.raises(NotFound, match="no 'wrote' facts"):
        music.playlist(written_by="Ivo Marl")
    with pytest.raises(NotFound, match="names"):
        music.playlist(label="x' OR '1'='1")


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("DELETE FROM edges", "can only read"),
        ("ATTACH '{file}' AS other", "can only read"),
        ("VACUUM INTO '{file}'", "can only read"),
        ("PRAGMA query_only = 0", "can only read"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT id, name FROM entities", "track_id"),
        ("SELECT name FROM entities WHERE kind = 'label'", "no track"),
        ("SELECT nothing_here FROM tracks", "no such column"),
        (
            "WITH RECURSIVE r(n) AS (VALUES (1) UNION ALL SELECT n FROM r) SELECT max(n) FROM r",
            "stopped",
        ),
    ],
)
def test_sql_only_reads_and_ends(music, tmp_path, monkeypatch, sql, words):
    monkeypatch.setattr(database, "MAX_SECONDS", 0.05)
    with pytest.raises(ItemrecError, match=words):
        music.playlist(sql.format(file=tmp_path / "made.db"))
    assert not any(tmp_path.iterdir())
    assert music.playlist(member="Ivo Marl")


def test_the_panel(music):
    panel = music.about("rock band 0", 2)
    assert (panel.kind, panel.began, panel.ended) == ("group", "1988-03", None)
    assert (panel.members, panel.origin) == (["Ada Vell", "Ivo Marl"], ["Fennholm"])
    assert (panel.labels, panel.awards) == (["Tarn Records"], ["The Glass Prize"])
    assert ids(panel.top_songs) == ["rock-0-0", "rock-0-1"]
    assert [(album.name, album.date) for album in panel.albums] == [("rock album 0", "1990")]
    assert "Rock Band 1" in [hit.artist for hit in panel.listeners_also_like]


def test_other_things_have_panels(music):
    assert music.about("Tarn Records").top_songs[0].artist == ROCK
    assert music.about("Ivo Marl").began == "????-11-23"
    assert music.about("Title jazz-2-1").related["producers"] == ["Ivo Marl"]
    assert music.about("!!!").top_songs[0].track_id == "chk"
    with pytest.raises(Ambiguous, match="x2"):
        music.about("Twins")
    with pytest.raises(NotFound, match="The Harbour"):
        music.about("The Harbor")


def test_tracks_without_an_artist_are_not_taken_for_one_artists(tmp_path):
    music = publish(tmp_path, rows := [track(name, artist=None) for name in "ab"] + [track("c")])
    edges = "subject,relation,object\na,has_genre,Noir\nb,has_genre,Noir\n"
    listed = [(row["track_id"], row["title"], row["artist"], None) for row in rows]
    build(tmp_path, {"edges.csv": edges}, listed)
    music.published.switch(write(music.published, rows, graph=tmp_path / "graph"))
    assert [hit.reason for hit in music.similar("a")] == ["shares a genre: Noir", None]


def test_a_large_genres_top_song_may_come_last_in_the_alphabet(tmp_path):
    rows = [track(f"t{number:04}", listeners=1 + number) for number in range(2100)]
    music = publish(tmp_path, rows[:2])
    edges = "subject,relation,object\n" + "".join(f"{r['track_id']},has_genre,Noir\n" for r in rows)
    listed = [(row["track_id"], row["title"], row["artist"], None) for row in rows]
    build(tmp_path, {"edges.csv": edges}, listed)
    music.published.switch(write(music.published, rows, graph=tmp_path / "graph"))
    panel = music.about("Noir")
    assert ids(panel.top_songs)[:2] == ["t2099", "t2098"]
    assert panel.related["in this genre"] == [row["title"] for row in rows[:50]]


def test_facts_explain_recommendations(music):
    [hit] = music.similar("rock-0-0", 1, artists=FUNK)
    assert hit.reason == "shares a member with Rock Band 0: Ada Vell"
    [hit] = music.for_user(history=["rock-0-0"], n=1, artists=FUNK)
    assert hit.reason.endswith("; shares a member: Ada Vell")
    [hit] = music.radio("rock-0-0", n=1, artists=FUNK)
    assert hit.reason == "closest to Rock Band 0 - Title rock-0-0; shares a member: Ada Vell"
    assert {hit.reason for hit in music.similar("rock-0-0", 9, tags="rock")} == {None}


def test_the_commands(folder):
    def run(*words):
        result = CliRunner().invoke(main, ["-C", str(folder), *words])
        assert result.exit_code == 0, result.output
        return result.output

    assert json.loads(run("search", "volt", "road", "--json"))[0]["track_id"] == "acdc"
    assert run("playlist", "--member-died", "1994", "--format", "m3u").count("rock-0-") == 12
    assert json.loads(run("about", ROCK, "--json"))["members"] == ["Ada Vell", "Ivo Marl"]
    text = run("about", ROCK)
    assert "Members: Ada Vell; Ivo Marl" in text
    assert "Twins (artist): the name fits 2 entities." in run("about", "--unsettled")


def test_a_description_cannot_steer_a_terminal(folder):
    text = CliRunner().invoke(main, ["-C", str(folder), "about", ROCK], color=True).output
    assert "foghorn" in text
    assert "\x1b" not in text


@pytest.fixture
def get(folder):
    with serving(folder) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client.get


def test_http_offers_the_short_forms_and_no_sql(get):
    assert (
        get("/search", params={"text": "laid back", "like": "jazz-0-0"}).json()[0]["title"]
        == "Sofa"
    )
    assert get("/suggest?text=AC/D").json()[0]["ask"] == "artist:AC/DC"
    assert get("/about", params={"name": ROCK}).json()["origin"] == ["Fennholm"]
    assert {hit["artist"] for hit in get("/playlist?member_died=1994").json()} == {ROCK}
    assert get("/playlist", params={"sql": BANDMATES}).status_code == 422
    assert get("/about?name=Twins").status_code == 409
    assert get("/search", params={"text": "a" * 401}).status_code == 422
    assert "/playlist" in get("/openapi.json").json()["paths"]
