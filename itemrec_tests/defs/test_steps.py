"""What any step does around its stage's own work."""

from dataclasses import replace
from datetime import date

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from itemrec_assets.defs.stage import Snapshot, Stage, StageConfig
from itemrec_assets.project.errors import TooLarge
from itemrec_assets.project.layout import Project
from itemrec_tests.worked import settings


def run(root, build, **compute):
    project, stage = (
        Project(root, settings(compute=compute)),
        Stage("a", "", build, "", (), "split"),
    )
    Snapshot(project).step(stage, date(2024, 2, 1)).run(StageConfig())
    return Snapshot(project).step(stage, date(2024, 2, 1))


def test_blas_keeps_to_the_threads_that_are_set(tmp_path):
    def build(step, out, config):
        pools = (pool for pool in threadpool_info() if pool["user_api"] == "blas")
        return {"threads": max(pool["num_threads"] for pool in pools)}

    with threadpool_limits(2, "blas"):
        assert run(tmp_path, build, threads=1).facts["threads"] == 1


def test_too_small_a_budget_skips_a_step_but_too_small_a_worker_fails_it(tmp_path):
    def here(step, out, config):
        step.project.compute.require("This", 2e9)

    def on_a_worker(step, out, config):
        replace(step.project.compute, memory=10**9, worker="w").require("This", 2e9)

    skipped = run(tmp_path, here, memory_gb=1)
    assert "This needs 2.7 GB" in skipped.stamp.skipped and not skipped.stale
    with pytest.raises(TooLarge, match="the Dask worker w allows 1"):
        run(tmp_path, on_a_worker, memory_gb=4)
