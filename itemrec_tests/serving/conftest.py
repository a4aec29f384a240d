import shutil

import pytest

from itemrec_assets.serving.recommender import Recommender
from itemrec_tests.serving.by_hand import genres, listen, publish, remember


@pytest.fixture(scope="session")
def genres_folder(tmp_path_factory):
    """A project of three genres, whose user ann liked rock and then jazz. Do not change it."""
    folder = tmp_path_factory.mktemp("genres")
    published = publish(folder, genres()).published
    remember(published, [listen("ann", "rock-0-0", 0), listen("ann", "jazz-5-0", 90)])
    return folder


@pytest.fixture(scope="session")
def music(genres_folder):
    return Recommender.open(genres_folder)


@pytest.fixture
def own_folder(genres_folder, tmp_path):
    """A copy to change."""
    return shutil.copytree(genres_folder, tmp_path / "project")
