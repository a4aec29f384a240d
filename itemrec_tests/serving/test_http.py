import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.histories import forget_history
from itemrec_assets.serving.http.server import run_server
from itemrec_assets.serving.versions import Published
from itemrec_tests.serving.by_hand import genres, track, write
from itemrec_tests.serving.running import serving


def connect(address, **options):
    return httpx.Client(base_url=address, trust_env=False, timeout=60, **options)


@pytest.fixture(scope="module")
def client(genres_folder):
    with serving(genres_folder) as address, connect(address) as client:
        yield client


def plain(hits):
    return [vars(hit) for hit in hits]


def test_routes_give_what_python_gives(client, music):
    artists = ["Jazz Band 1", "Funk Band 2"]
    similar = client.get("/similar", params={"seed": "rock-0-0", "n": 8, "artist": artists})
    assert similar.json() == plain(music.similar("rock-0-0", 8, artists=artists))
    station = {"like": ["funk", "rock-0-0^2"], "dislike": ["jazz"], "played": ["rock-9-0"]}
    expected = plain(music.radio(**station))
    assert client.get("/radio", params=station).json() == expected
    assert client.post("/radio", json=station).json() == expected
    assert client.get("/for-user?user=ann&year=1995").json() == plain(
        music.for_user("ann", year=1995)
    )
    history = {"history": ["rock-0-0"]}
    assert client.get("/for-user").json() == plain(music.for_user("ann"))
    assert client.get("/track?name=track:rock-0-0").json()["track_id"] == "rock-0-0"
    assert client.post("/for-user", json=history).json() == plain(music.for_user(**history))
    assert client.get("/track?name=title rock-0-0").json()["year"] == 1990
    assert client.get("/similar?seed=rock-0-0&format=m3u").text.startswith("#EXTM3U\n")


def test_one_bad_name_does_not_fail_a_batch(client, music):
    good, bad = client.post("/similar/batch", json={"seeds": ["rock-0-0", "Rock Bnad 1"]}).json()
    assert good == {"seed": "rock-0-0", "tracks": plain(music.similar("rock-0-0")), "error": None}
    assert {"name": "artist:Rock Band 1", "label": "6 tracks"} in bad["error"]["candidates"]
    found = client.post("/tracks", json={"ids": ["nothing", "jazz-1-1"]}).json()
    assert [hit and hit["artist"] for hit in found] == [None, "Jazz Band 1"]


@pytest.mark.parametrize(
    ("method", "path", "options", "status"),
    [
        ("GET", "/similar?seed=nothing", {}, 404),
        ("GET", "/for-user?user=nobody", {}, 404),
        ("GET", "/similar", {}, 422),
        ("GET", "/similar?seed=rock-0-0&n=1001", {}, 422),
        ("GET", "/similar?seed=rock-0-0&artsit=x", {}, 422),
        ("GET", "/similar?seed=rock-0-0&year=soon", {}, 422),
        ("GET", "/radio?like=rock&explore=nan", {}, 422),
        ("GET", f"/similar?seed={'x' * 17_000}", {}, 414),
        ("POST", "/similar/batch", {"json": {"seeds": ["x"] * 101}}, 422),
        ("POST", "/radio", {"content": rb'{"like": ["\ud800"], "\ud800": NaN}'}, 422),
        ("POST", "/radio", {"content": b"{"}, 422),
        ("POST", "/radio", {"content": b" " * 1_000_001}, 413),
        ("POST", "/radio", {"content": iter([b" " * 1_000_001])}, 413),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_reason(client, method, path, options, status):
    reply = client.request(method, path, headers={"content-type": "application/json"}, **options)
    assert reply.status_code == status
    assert 0 < len(reply.text) < 300


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("other.test", 403), ("127.0.0.1.other.test", 403)],
)
def test_without_a_token_only_loopback_names_are_answered(client, host, status):
    assert client.get("/for-user?user=ann", headers={"host": host}).status_code == status


def test_health_metrics_and_documentation(client):
    client.get("/for-user?user=ann")
    client.get("/ann")
    assert client.get("/health").json() == {"status": "ok", "version": "v0001"}
    assert client.get("/model").json()["tracks"] == 180
    metrics = client.get("/metrics").text
    assert 'itemrec_request_seconds_count{route="/for-user",status="200"}' in metrics
    assert 'itemrec_model_info{version="v0001"} 1' in metrics
    assert "ann" not in metrics
    documented = client.get("/openapi.json").json()["paths"]["/similar"]["get"]["parameters"]
    assert {"seed", "n", "artist"} <= {parameter["name"] for parameter in documented}


def test_beyond_loopback_a_token_is_demanded(tmp_path):
    with pytest.raises(ItemrecError, match="needs a token"):
        run_server(tmp_path, "0.0.0.0", 0, "")


def test_a_port_in_use_is_named(genres_folder):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ItemrecError, match="--port"),
    ):
        run_server(genres_folder, "127.0.0.1", taken.getsockname()[1], None)


def test_a_token_guards_all_but_health(genres_folder):
    with serving(genres_folder, "--token=secret") as address, connect(address) as client:
        tokens = ("Bearer secret", "Bearer secre", "Basic secret", "", "Bearer é")
        for path in ("/for-user?user=ann", "/metrics"):
            replies = [client.get(path, headers={"authorization": t.encode()}) for t in tokens]
            assert [reply.status_code for reply in replies] == [200, 401, 401, 401, 401]
        assert client.get("/health").status_code == 200
        assert client.get("/openapi.json").json()["security"] == [{"token": []}]


def test_changes_reach_a_server_under_load_without_an_error(own_folder):
    published, stop = Published(own_folder / "published"), threading.Event()

    def load(path):
        statuses = []
        with connect(address) as client:
            while not stop.is_set():
                statuses.append(client.get(path).status_code)
        return statuses

    def first():
        return client.get("/similar?seed=rock-0-0").json()[0]["track_id"]

    paths = ["/similar?seed=Title rock-0-0", "/radio?like=jazz", "/for-user?user=ann"]
    with serving(own_folder) as address, connect(address) as client, ThreadPoolExecutor(3) as pool:
        assert first() == "rock-0-1"
        loads = pool.map(load, paths)
        try:
            for new in ("new1", "new2", "new3"):
                published.switch(write(published, [track(new, 0.01), *genres()]))
                published.prune(1)
                assert first() == new
            published.withdraw(["new3"])
            assert first() == "rock-0-1"
        finally:
            stop.set()
        assert [set(statuses) for statuses in loads] == [{200}] * 3
        forget_history(published, "ann")
        assert client.get(paths[2]).status_code == 404
