import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real logs that ITEMREC_TEST_DATA names."""
    if not (folder := os.environ.get("ITEMREC_TEST_DATA")):
        pytest.skip("ITEMREC_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _no_outside_project():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DAGSTER_HOME", raising=False)
        patch.delenv("ITEMREC_PROJECT", raising=False)
        yield


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A project that has run once. Read it, and leave it as it is."""
    from itemrec_tests import projects  # brings in Dagster, which most tests do without

    root = projects.make(tmp_path_factory.mktemp("finished"))
    projects.itemrec("-C", root, "run")
    return root


@pytest.fixture
def project(finished, tmp_path, monkeypatch):
    """A copy of that project, to change. Its runs are recorded in memory, which is quicker."""
    import dagster as dg

    from itemrec_assets.defs import instance

    monkeypatch.setattr(instance, "open_instance", lambda project: dg.DagsterInstance.ephemeral())
    return shutil.copytree(
        finished, tmp_path / "project", ignore=shutil.ignore_patterns(".dagster")
    )
