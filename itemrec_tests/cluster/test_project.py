import pytest

from benchmarks.cluster import STAGES, build, build_on
from itemrec_assets.demo.generate import write_demo
from itemrec_assets.ingest import events
from itemrec_tests.projects import QUICK, exported, itemrec

pytest.importorskip("soundfile", reason="needs the audio extra")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("given"), events=20_000, months=3, clips=True)


@pytest.fixture(scope="module")
def here(files, tmp_path_factory):
    return build(tmp_path_factory.mktemp("here"), files, *QUICK, run=itemrec)


@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_gives_the_tables_of_a_local_run(
    cluster, files, here, tmp_path, monkeypatch, kill
):
    monkeypatch.setattr(events, "LEAST_LINKED", 1000)  # periods of several files, as at scale
    built = build_on(cluster, kill, tmp_path / "project", files, *QUICK, run=itemrec)
    assert [stage for stage in STAGES if not built.shards[stage]] == []
    assert built.differences(here) == [] and "comparison/2024-03-01" in built.contents
    assert len(exported(tmp_path / "project", "events")) == 20_000
