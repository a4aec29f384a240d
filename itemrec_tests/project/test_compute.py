import json
import subprocess
import sys

import polars as pl
import psutil
import pytest

from itemrec_assets.project import compute
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.sql import parquet


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_the_defaults_suit_a_container(tmp_path, monkeypatch, file):
    monkeypatch.setattr(compute, "CGROUP", tmp_path)
    (tmp_path / "memory").mkdir()
    (tmp_path / file).write_text("1000000000\n")
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert (Compute.of().threads, Compute.of().memory) == (1, 500_000_000)


def test_a_container_without_limits_has_the_whole_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(compute, "CGROUP", tmp_path)
    bare = Compute.of()
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert Compute.of() == bare
    assert bare.memory == psutil.virtual_memory().total // 2


def test_the_threads_setting_sizes_the_pool_of_a_polars_that_is_imported_already():
    threads = compute.machine_cores() + 1
    script = f"""
import polars
from itemrec_assets.project.compute import Compute, ComputeSettings
Compute.of(ComputeSettings(threads={threads}))
print(polars.thread_pool_size())"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) == threads


def test_a_join_streams_a_log_whose_first_file_is_empty(tmp_path):
    log, files = pl.DataFrame({"id": range(10_000)}), [tmp_path / "quiet", tmp_path / "busy"]
    log.clear().write_parquet(files[0])
    log.write_parquet(files[1])
    with Compute.of().duckdb() as db:
        db.execute("CREATE TABLE ids AS SELECT range AS id FROM range(100)")
        [(_, plan)] = db.execute(
            f"EXPLAIN (FORMAT json) SELECT count() FROM {parquet(files)} JOIN ids USING (id)"
        ).fetchall()
    [join] = json.loads(plan)[0]["children"]
    streamed, held = map(json.dumps, join["children"])
    assert "READ_PARQUET" in streamed and "READ_PARQUET" not in held
