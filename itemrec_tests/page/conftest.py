import shutil
import wave

import numpy as np
import pytest

from itemrec_assets.serving.explore.exhibits import (
    MAP,
    TOGETHER,
    Map,
    Rival,
    Together,
    new_part,
    write_audio_files,
)
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.versions import Published
from itemrec_tests.page.catalogue import NUMBERS, ROWS, add_figures, graph_of
from itemrec_tests.serving.by_hand import write


def write_silence(path, seconds):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(int(2 * 8000 * seconds)))
    return str(path)


def add_exhibits(version, music):
    vectors, tracks = np.array([row["vector"] for row in ROWS]), np.arange(len(ROWS))
    Map.write(new_part(version, MAP), tracks, list(NUMBERS), vectors @ [1, 1j])
    pair = (np.array([NUMBERS[name]]) for name in ("rock-0-0", "rock-1-0"))
    Together.write(new_part(version, TOGETHER), *pair, np.array([7]), len(ROWS))
    # To this model, which knows only the first track of each artist, rock 0 is nearly jazz 9.
    warm = tracks[:180:6]
    Rival.write(new_part(version, "svd"), warm, np.vstack([vectors[179], vectors[warm[1:]]]))

    (music / "notes.txt").write_text("private")
    (music / "link.wav").symlink_to(music / "notes.txt")
    files = {
        "rock-0-0": write_silence(music / "short.wav", 0.1),
        "rock-0-1": write_silence(music / "long.wav", 30),
        "rock-0-2": str(music / "gone.wav"),
        "rock-0-3": str(music / "link.wav"),
    }
    write_audio_files(version, map(files.get, NUMBERS))


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A published project that has every part that the page shows. Do not change it."""
    folder, music = tmp_path_factory.mktemp("page"), tmp_path_factory.mktemp("music")
    published, options = Published(folder / "published"), {"graph": graph_of(folder)}
    version = write(published, ROWS, extras=lambda v: add_exhibits(v, music), **options)
    add_figures(published.path(version))
    published.switch(version)
    return folder


@pytest.fixture
def own(folder, tmp_path):
    """A copy to change."""
    return Recommender.open(shutil.copytree(folder / "published", tmp_path / "published"))
