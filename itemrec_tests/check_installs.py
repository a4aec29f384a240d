"""itemrec as a user installs it: in a new environment, read-only, and away from the checkout.

`make installs` runs these. They take too long for `make test`, which passes over this file's name.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest

from itemrec_tests.processes import eventually, listening

CHECKOUT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
# Root would write to read-only files all the same.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


class Installed(NamedTuple):
    folder: Path
    has_extras: bool

    def command(self, *words):
        return [*UNPRIVILEGED, self.folder / "venv/bin/itemrec", *map(str, words)]

    @property
    def place(self):
        variables = {"PATH": os.defpath, "HOME": self.folder / "home"}
        return {"cwd": self.folder / "work", "env": variables, "text": True}

    def run(self, *words):
        return subprocess.run(self.command(*words), capture_output=True, **self.place)


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    source = f"itemrec[audio,cluster] @ git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
        [source] = folder.glob("*.whl")
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
    options = ["--compile-bytecode", "--constraint", CHECKOUT / "requirements.lock"]
    subprocess.run([*UV, "pip", "install", "-p", folder / "venv", *options, source], check=True)
    (folder / "work").mkdir()
    (folder / "home").mkdir()
    folders = [path for path in folder.glob("venv/**/") if not path.is_symlink()]
    for path in folders:
        path.chmod(0o555)
    yield Installed(folder, has_extras=request.param == "git")
    for path in folders:
        path.chmod(0o755)


@pytest.fixture(scope="module")
def demo(installed):
    return installed.run("demo", "demo", "--events", 30_000)


def test_the_demo_runs_and_prints_no_warning(installed, demo):
    assert "Published v0001" in demo.stdout, demo.stderr
    assert [line for line in demo.stderr.splitlines() if line[3:4] != ":"] == []
    assert "warning" not in demo.stderr.lower()
    assert not list(installed.folder.glob("venv/**/itemrec_assets/**/*.nbi"))


def test_the_server_has_its_page_and_its_lists(installed, demo):
    with listening(installed.command("-C", "demo", "serve"), **installed.place) as server:
        assert eventually(lambda: "v0001" in server.get("/health").text)
        assert "app.js" in server.get("/").text
        assert server.get("/page/views/radio.js").is_success
    track = pl.read_csv(installed.folder / "work/demo/synthetic/tracks.csv")["track_id"][0]
    similar = installed.run("-C", "demo", "similar", track, "-n3", "--json")
    assert len(json.loads(similar.stdout)) == 3


def test_the_ui_loads_the_assets(installed, demo):
    query = {"query": "{ assetNodes { assetKey { path } } }"}
    with listening(installed.command("-C", "demo", "ui"), **installed.place) as ui:
        assert eventually(lambda: "published_model" in ui.post("/graphql", json=query).text)


def test_an_extra_works_or_names_its_install_command(installed, demo):
    music = installed.run("init", "music", "--audio", "demo/synthetic/audio")
    if installed.has_extras:
        assert "Audio files: " in music.stdout, music.stderr
    else:
        assert "pip install" in music.stderr and "soundfile" in music.stderr
