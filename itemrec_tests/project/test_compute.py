import subprocess
import sys

import psutil
import pytest

from itemrec_assets.project import compute
from itemrec_assets.project.compute import Compute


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
