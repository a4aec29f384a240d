"""The routes that the page asks."""

import asyncio
from contextlib import ExitStack
from itertools import chain, repeat

import httpx
import pytest
from click.testing import CliRunner

from itemrec_assets.cli.main import main
from itemrec_assets.serving.http.app import create_app
from itemrec_assets.serving.recommender import Recommender
from itemrec_tests.page.catalogue import ROWS
from itemrec_tests.serving.by_hand import publish, track
from itemrec_tests.serving.running import serving


@pytest.fixture(scope="module")
def client_of():
    with ExitStack() as stack:

        def start(folder, *options):
            address = stack.enter_context(serving(folder, *options))
            return stack.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=60))

        yield start


@pytest.fixture(scope="module")
def client(client_of, folder):
    return client_of(folder)


def reasons(client, seed):
    query = {"seed": seed, "n": 200, "per_artist": 0, "per_album": 0}
    found = client.get("/explore/neighbours", params=query).json()
    return {each["track"]["track_id"]: [r["text"] for r in each["reasons"]] for each in found}


def test_reasons_are_the_facts_of_each_pair(client):
    found = reasons(client, "rock-0-0")
    assert found["rock-0-1"] == ["same album", "both tagged rock"]
    assert found["rock-1-0"] == ["heard close together 7 times", "both tagged rock"]
    assert found["rock-2-0"] == ["shares a member: Ada Vell", "both tagged rock"]
    assert found["funk-0-0"] == ["their vectors have a cosine of 0.50"]
    assert reasons(client, "rock-1-0")["rock-0-0"][0] == "heard close together 7 times"


def test_a_shared_album_name_or_a_missing_artist_is_no_reason(client):
    found = reasons(client, "hits")
    assert found["other hits"] == ["their vectors have a cosine of 1.00"]
    assert found["duet"] == ["both credit Ann"]
    assert reasons(client, "other hits")["duet"] == ["same artist"]
    assert reasons(client, "bare")["also bare"] == ["their vectors have a cosine of 1.00"]


def test_neighbours_are_those_of_similar(client):
    query = {"seed": "funk-3-1", "similarity": "limited"}
    explained = client.get("/explore/neighbours", params=query).json()
    assert [each["track"] for each in explained] == client.get("/similar", params=query).json()


def test_a_rival_answers_from_its_own_vectors(client):
    answer = client.get("/explore/rivals?seed=rock-0-0&n=2").json()
    assert answer["split"] == "2024-03-01"
    assert [hit["track_id"] for hit in answer["lists"]["svd"]] == ["jazz-9-0", "jazz-8-0"]
    assert client.get("/explore/rivals?seed=rock-0-1").json()["lists"] == {}


def test_a_dot_has_its_own_artist_and_tag(client):
    dots = client.get("/explore/map").json()
    assert dots["ids"] == [row["track_id"] for row in ROWS]
    for row, artist, tag in zip(ROWS, dots["artist"], dots["tag"], strict=True):
        assert [dots["artists"][artist]][: artist >= 0] == row["creators"][:1]
        assert [dots["tags"][tag]][: tag >= 0] == row["tags"]


def test_only_examples_that_find_music_are_offered(client):
    forms = {form["name"]: form["values"] for form in client.get("/explore/forms").json()}
    assert {name: values for name, values in forms.items() if values} == {
        "member_died": ["2010.."],
        "member_born": ["1960..1969"],
        "formed": ["1990..1999"],
        "member": ["Ada Vell"],
    }


def test_a_withdrawn_track_is_nowhere(client_of, own):
    client = client_of(own.published.folder)
    own.withdraw(["rock-0-0", "jazz-9-0"])
    for path in ("overview", "map", "rivals?seed=jazz-8-0", "neighbours?seed=rock-0-1"):
        answer = client.get(f"/explore/{path}").raise_for_status().text
        assert "rock-0-0" not in answer and "jazz-9-0" not in answer
    for path in ("audio?id=rock-0-0", "track?name=rock-0-0", "map/find?name=rock-0-0"):
        assert client.get(f"/explore/{path}").status_code == 404
    found = client.get("/explore/map/find?name=Rock Band 0").json()["ids"]
    assert found == [f"rock-0-{number}" for number in range(1, 6)]


@pytest.mark.parametrize("path", ["track?name=a", "neighbours?seed=a"])
def test_one_version_gives_the_whole_of_an_answer(tmp_path, path):
    recommender = publish(tmp_path, [track("a"), track("b", 10), track("c", 20)])
    client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(recommender)))

    def answer():
        return asyncio.run(client.get(f"http://localhost/explore/{path}")).raise_for_status().json()

    before, old = answer(), recommender.model()
    new = publish(tmp_path, [track("a", listeners=5), track("c", 1), track("d", 2)]).model()
    recommender.model = chain([old], repeat(new)).__next__
    assert answer() == before


def test_a_version_with_nothing_for_the_page(client_of, tmp_path):
    rows = [track(name, title=None, artist=None, listeners=0) for name in "ab"]
    client = client_of(publish(tmp_path, rows).published.folder)
    overview = client.get("/explore/overview").json()
    assert (overview["artists"], overview["tags"], overview["playback"]) == ([], [], False)
    assert client.get("/explore/rivals?seed=a").json() == {"split": None, "stored": [], "lists": {}}
    assert "itemrec run" in client.get("/explore/map").json()["detail"]
    assert client.get("/explore/audio?id=a").status_code == 404


def test_audio_comes_whole_or_by_range(client):
    whole = client.get("/explore/audio?id=rock-0-0")
    part = client.get("/explore/audio?id=rock-0-0", headers={"Range": "bytes=8-11"})
    assert (whole.headers["Content-Type"], len(whole.content)) == ("audio/wav", 44 + 1600)
    assert (part.status_code, part.content) == (206, b"WAVE")


def test_only_a_catalogue_tracks_audio_is_served(client, folder):
    gone, not_audio, none, path = "rock-0-2", "rock-0-3", "rock-0-4", str(folder / "edges.csv")
    for name in (gone, not_audio, none, path):
        assert client.get("/explore/audio", params={"id": name}).status_code == 404
    ids = ["rock-0-1", gone, not_audio, none, path]
    assert client.post("/explore/playable", json={"ids": ids}).json() == ["rock-0-1"]


def test_a_playlist_names_files_only_to_this_machine(client, client_of, folder):
    file = str(Recommender.open(folder).file_of("rock-0-1"))
    path = "/similar?seed=rock-0-0&n=2&format=m3u"
    assert file.endswith("long.wav")
    assert client.get(path).text.splitlines()[2::2] == [file, "rock-0-2"]
    command = ["-C", str(folder), "similar", "rock-0-0", "-n2", "--format=m3u"]
    assert CliRunner().invoke(main, command).stdout == client.get(path).text
    remote = client_of(folder, "--token", "secret", "--dagster-url", "https://runs.example")
    remote.headers["Authorization"] = "Bearer secret"
    assert remote.get(path).text.splitlines()[2::2] == ["rock-0-1", "rock-0-2"]
    assert remote.get("/explore/dagster").json() == "https://runs.example"


def test_a_token_guards_all_but_the_pages_own_files(client_of, folder):
    client = client_of(folder, "--token", "secret")
    for path in ("/", "/page/app.js", "/page/styles/base.css"):
        policy = client.get(path).raise_for_status().headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    for path in ("/explore/overview", "/explore/audio?id=rock-0-0", "/page/%2e%2e/model.py"):
        assert client.get(path).status_code == 401
    outside = client.get("/page/%2e%2e/model.py", headers={"Authorization": "Bearer secret"})
    assert outside.status_code == 404
