import logging
import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from logging.handlers import BufferingHandler

import psutil
import pytest
from distributed import Client, LocalCluster

from itemrec_assets.project import cluster as client_side
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError, TooLarge
from itemrec_assets.project.extras import EXTRAS
from itemrec_assets.project.files import replacing_file


@pytest.fixture
def compute(cluster, tmp_path):
    return Compute(64, 10**13, tmp_path, cluster.scheduler_address)


def share(shard, compute):
    time.sleep(0.05 * (shard % 3 == 0))
    return shard, os.getpid(), compute


def complain(folder, shard, compute):
    logging.getLogger("itemrec_assets.ingest").warning("Shard %d is odd", shard)
    if shard == 1:
        compute.require("The second shard", 10**14)
    time.sleep(0.1)
    (folder / str(shard)).touch()


def die_once(folder, shard, compute):
    with compute.scratch_folder() as scratch, replacing_file(folder / f"{shard}.txt") as draft:
        (scratch / "spilled").touch()
        draft.write_text("half")
        if shard == 1 and not (folder.parent / "died").exists():
            (folder.parent / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        draft.write_text("whole")


def test_results_stream_in_order_from_both_workers_on_their_own_budgets(cluster, compute):
    taken = []
    results = compute.map(share, (taken.append(shard) or shard for shard in range(20)))
    first = next(results)
    assert len(taken) == 6
    shards, processes, shares = zip(first, *results, strict=True)
    assert shards == tuple(range(20)) and len(set(processes) - {os.getpid()}) == 2
    worker = cluster.workers[0]
    assert {(s.threads, s.memory, s.scheduler) for s in shares} == {
        (worker.nthreads, int(0.75 * worker.memory_manager.memory_limit), None)
    }
    assert not list(compute.scratch.iterdir())


def test_every_worker_gets_a_shard_that_fits_it(compute):
    assert compute.shard_count(1) == 2
    small = Compute(1, 10**9, compute.scratch, compute.scheduler)
    assert Compute(1, 10**9).shard_count(4e8) == 3 and small.shard_count(4e8) == 4


def test_warnings_and_errors_come_back_and_stop_the_rest(compute, monkeypatch):
    said = BufferingHandler(100)
    monkeypatch.setattr(logging.getLogger("itemrec_assets.ingest"), "handlers", [said])
    began = logging.makeLogRecord({}).relativeCreated
    with pytest.raises(TooLarge, match=r"second shard needs .* the Dask worker tcp") as error:
        list(compute.map(partial(complain, compute.scratch), range(50)))
    assert error.value.gigabytes == 100_000.7
    assert [record.getMessage() for record in said.buffer] == ["Shard 0 is odd", "Shard 1 is odd"]
    now = logging.makeLogRecord({}).relativeCreated
    assert all(began <= record.relativeCreated <= now for record in said.buffer)
    written = sorted(compute.scratch.iterdir())
    time.sleep(0.3)
    assert written == sorted(compute.scratch.iterdir()) and len(written) < 8


def test_a_killed_worker_leaves_nothing_half_written(compute):
    out = compute.scratch / "out"
    list(compute.map(partial(die_once, out), range(4)))
    assert {file.name: file.read_text() for file in out.iterdir()} == {
        f"{shard}.txt": "whole" for shard in range(4)
    }
    assert sorted(path.name for path in compute.scratch.iterdir()) == ["died", "out"]


def test_workers_that_do_not_fit_are_refused(compute, monkeypatch):
    with (
        client_side.connected(compute.scheduler) as cluster,
        pytest.raises(ItemrecError, match=r"cannot see or write .*elsewhere"),
    ):
        list(cluster.map(share, [0], compute.scratch / "elsewhere" / "job"))
    monkeypatch.setattr(client_side, "VERSION", "9.9")
    with pytest.raises(ItemrecError, match=r"has itemrec .* this run has 9\.9"):
        list(compute.map(share, [0]))


def test_a_worker_without_itemrec_is_refused(cluster, compute):
    name = "itemrec_assets.project.worker"
    with Client(cluster, set_as_default=False) as client:
        client.run(
            exec, f"import sys, {name} as kept; sys.kept, sys.modules['{name}'] = kept, None", {}
        )
        try:
            with pytest.raises(ItemrecError, match="cannot load itemrec"):
                list(compute.map(share, [0]))
        finally:
            client.run(exec, f"import sys; sys.modules['{name}'] = sys.kept", {})


def test_no_workers_no_scheduler_and_no_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(client_side, "CONNECT_SECONDS", 0.5)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty:
        compute = Compute(1, 10**9, tmp_path, empty.scheduler_address)
        with pytest.raises(ItemrecError, match="has no workers"):
            compute.shard_count(1)
    with pytest.raises(ItemrecError, match="does not answer"):
        list(compute.map(share, [0]))
    monkeypatch.setitem(EXTRAS, "cluster", ("not_installed",))
    with pytest.raises(ItemrecError, match=r"\[cluster\] extra .*pip install .*not_installed"):
        list(compute.map(share, [0]))


def test_make_cluster_listens_on_loopback_alone_and_stops_on_ctrl_c():
    module = "itemrec_assets.project.local_cluster"
    with subprocess.Popen(
        [sys.executable, "-m", module, "--port", "0"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),  # as `make cluster &` is
    ) as started:
        try:
            assert any(line.startswith('scheduler = "tcp://127.0.0.1:') for line in started.stdout)
            family = [parent := psutil.Process(started.pid), *parent.children(recursive=True)]
            sockets = [each for process in family for each in process.net_connections("inet")]
        finally:
            os.killpg(started.pid, signal.SIGINT)
        assert started.communicate(timeout=30)[1] == "" and started.returncode == 0
    assert {(each.family, each.laddr.ip) for each in sockets} == {(socket.AF_INET, "127.0.0.1")}
    ended = (p for p in psutil.wait_procs(family, timeout=5)[1])
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in ended)
