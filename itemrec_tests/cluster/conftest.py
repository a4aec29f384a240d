from pathlib import Path

import pytest

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler and two worker processes, which can import the tests' shard functions."""
    from itemrec_assets.project.local_cluster import local_cluster

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2])
        with local_cluster() as running:
            yield running
