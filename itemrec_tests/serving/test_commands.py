import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from itemrec_assets.cli.main import main
from itemrec_tests.serving.by_hand import publish, track

SPOTIFY = "0123456789abcdefghijAB"
NASTY = "=cmd()\x1b[2J\r\n/etc/other\u2028[red]"


def run(folder, *arguments):
    return CliRunner().invoke(main, ["-C", str(folder), *arguments])


@pytest.mark.parametrize(("listeners", "heading"), [(5, "Listeners also like"), (0, "Sounds like")])
def test_a_panel_speaks_of_listeners_only_if_there_are_any(tmp_path, listeners, heading):
    publish(tmp_path, [track(name, listeners=listeners) for name in "ab"])
    assert f"{heading}\n  Artist b\n" in run(tmp_path, "about", "Artist a").stdout


@pytest.fixture(scope="module")
def nasty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nasty")
    rows = [
        track("seed"),
        track(f"spotify:track:{SPOTIFY}", 1, title="夜", artist="Ann", duration_ms=61_400),
        track("#a\nb", 2, title=NASTY, artist="@home"),
    ]
    publish(folder, rows)
    return folder


@pytest.mark.parametrize(
    ("command", "ask"),
    [
        (
            "similar rock-0-0 --similarity dot --exclude rock-0-1 --exclude rock-0-2 --per-album 1",
            lambda r: r.similar(
                "rock-0-0", similarity="dot", exclude=["rock-0-1", "rock-0-2"], per_album=1
            ),
        ),
        (
            "radio --like rock-0-0 --like funk^2 --dislike jazz --played funk-0-0 -n 7",
            lambda r: r.radio({"rock-0-0": 1, "funk": 2}, "jazz", 7, played=["funk-0-0"]),
        ),
        (
            "for-user ann --tag funk --year ..1994",
            lambda r: r.for_user("ann", tags="funk", year="..1994"),
        ),
        ("for-user", lambda r: r.for_user("ann")),
        ("for-user ann --rediscover", lambda r: r.for_user("ann", rediscover=True)),
    ],
)
def test_a_command_prints_what_python_returns(genres_folder, music, command, ask):
    printed = json.loads(run(genres_folder, *command.split(), "--json").stdout)
    assert printed == [vars(hit) for hit in ask(music)] != []


def test_titles_stay_text_in_a_terminal(nasty):
    assert run(nasty, "similar", "seed").stdout.splitlines() == [
        "#  title                         artist  score  id",
        f"1  夜                            Ann     0.500  spotify:track:{SPOTIFY}",
        "2  =cmd() [2J  /etc/other [red]  @home   0.333  #a b",
    ]
    assert "=cmd() [2J" in run(nasty, "similar", "cmd other").stderr


def test_titles_stay_text_in_a_spreadsheet(nasty):
    rows = list(csv.DictReader(io.StringIO(run(nasty, "similar", "seed", "--format=csv").stdout)))
    assert [(row["title"], row["artist"]) for row in rows] == [
        ("夜", "Ann"),
        ("'=cmd() [2J  /etc/other [red]", "'@home"),
    ]


def test_titles_stay_text_in_a_playlist_file(nasty):
    assert run(nasty, "similar", "seed", "--format=m3u").stdout.splitlines() == [
        "#EXTM3U",
        "#EXTINF:61,Ann - 夜",
        f"https://open.spotify.com/track/{SPOTIFY}",
        "#EXTINF:-1,@home - =cmd() [2J  /etc/other [red]",
        "%23a%0Ab",
    ]


def test_links_are_only_for_spotify_ids(nasty):
    links = run(nasty, "similar", "seed", "-n1", "--format=links").stdout
    assert links == f"https://open.spotify.com/track/{SPOTIFY}\n"
    refused = run(nasty, "similar", "seed", "--format=links")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "not a Spotify id" in refused.stderr


def test_withdrawing_by_name_takes_every_version_and_can_be_undone(tmp_path):
    rows = [track(str(i), title=t, artist="A") for i, t in enumerate(["Up", "Up (Live)", "Down"])]
    recommender = publish(tmp_path, rows)
    assert run(tmp_path, "withdraw", "2", "missing").exit_code == 1
    assert "Withdrew 1 (A - Up (Live))" in run(tmp_path, "withdraw", "up").stdout
    assert run(tmp_path, "withdraw").stdout == "0\n1\n"
    assert run(tmp_path, "withdraw", "--undo", "2").exit_code == 1
    assert run(tmp_path, "withdraw", "--undo", "1").exit_code == 0
    assert [hit.track_id for hit in recommender.similar("2")] == ["1"]


def test_a_query_loads_no_heavy_library(genres_folder):
    script = """
import sys
from itemrec_assets.cli.main import main
assert "numpy" not in sys.modules
for command in (["similar", "Rock Band 1"], ["radio", "--like", "jazz"], ["for-user", "ann"]):
    main(["-C", sys.argv[1], *command], standalone_mode=False)
heavy = {"dagster", "duckdb", "fastapi", "numba", "polars", "pydantic", "scipy"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, genres_folder], check=True, capture_output=True)
