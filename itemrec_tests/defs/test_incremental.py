"""A run redoes what a change touches, and ends where a run from nothing would."""

import os
import random
import shutil
from datetime import timedelta

import polars as pl
import pytest
from sqlalchemy import NullPool, create_engine

from itemrec_assets.defs.assets import ProjectFolder
from itemrec_assets.defs.automation import refresh
from itemrec_assets.defs.models import MODELS
from itemrec_assets.defs.runs import Runner
from itemrec_tests.projects import add_later_events, built_by, edit, exported, itemrec


def test_nothing_new_builds_nothing(project):
    built_by(project)  # the copy has moved
    assert built_by(project) == set()
    assert "stale" not in itemrec("-C", project, "status").stdout


def test_the_refresh_job_prints_no_debug_lines(project, capfd):
    resources = {"project": ProjectFolder(path=str(project))}
    assert refresh.execute_in_process(resources=resources).success
    assert " DEBUG " not in capfd.readouterr().err


def test_the_refresh_job_does_not_wait_for_the_disk_at_each_event(project, monkeypatch):
    modes = []

    def look(runner):
        with create_engine(f"sqlite:///{project}/any.db", poolclass=NullPool).connect() as db:
            modes.append(db.exec_driver_sql("PRAGMA journal_mode").scalar())

    monkeypatch.setattr(Runner, "refresh", look)
    refresh.execute_in_process(resources={"project": ProjectFolder(path=str(project))})
    assert modes == ["wal"]


def test_status_blames_the_setting_when_tuning_is_switched_on_or_off(project):
    def whys():
        rows = itemrec("-C", project, "status").stdout.splitlines()
        cells = [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]
        return [r[-1] for r in cells if r[0] in ("side_information", "tuned_parameters", "report")]

    expected = ["tuning.seconds changed"] * 2 + ["comparison 2024-03-01 is stale or gone"]
    edit(project, "\nseconds = 0.0", "\nseconds = 0.01")
    assert whys() == expected
    built_by(project, "--split", "2024-03-01", "--model", "svd")
    edit(project, "\nseconds = 0.01", "\nseconds = 0")
    assert whys() == expected


def test_status_gives_a_split_that_was_never_run_one_row(project):
    rows = itemrec("-C", project, "status").stdout.splitlines()
    [row] = [row for row in rows if "not built" in row]
    assert all(words in row for words in ("comparison", "2024-02-01", "run --all"))


def test_a_file_saved_again_unchanged_goes_no_further_than_reading(project):
    (project / "logs/1.parquet").touch()
    assert "1.parquet is new, changed or gone" in itemrec("-C", project, "status").stdout
    assert built_by(project) <= {"source_files", "catalogue"}


def test_new_test_events_retrain_no_model_of_the_split(project):
    add_later_events(project)
    built = built_by(project)
    assert {name for name in built if name.startswith("events")} == {"events/2024-03-01"}
    assert {"test_pairs/2024-03-01", "comparison/2024-03-01", "published_model"} <= built
    assert not built & {f"{name}/2024-03-01" for name in (*MODELS, "tuned_parameters", "ranker")}


def test_a_setting_redoes_only_what_depends_on_it(project):
    edit(project, "negatives = 5", "negatives = 4")
    assert "model.negatives changed" in itemrec("-C", project, "status").stdout
    built = {name.partition("/")[0] for name in built_by(project, "--split", "2024-03-01")}
    assert "item" in built
    assert not built & {"events", "merged_positives", "cooccurrences", "counts", "published_model"}


def test_a_backfill_resumes_and_a_late_file_spares_earlier_splits(project):
    assert {name[-10:] for name in built_by(project, "--all") if "/" in name} == {"2024-02-01"}
    add_later_events(project)
    assert {name[-10:] for name in built_by(project, "--all") if "/" in name} == {"2024-03-01"}


def test_a_new_period_needs_no_edit(project):
    later = pl.read_parquet(project / "later.parquet")
    later.with_columns(pl.col("timestamp") + timedelta(10)).write_parquet(
        project / "logs/4.parquet"
    )
    assert "events/2024-04-01" in built_by(project)
    assert exported(project, "positives")["timestamp"].max().month == 4


@pytest.mark.parametrize("seed", range(int(os.environ.get("ITEMREC_TEST_SEEDS", 1))))
def test_incremental_tables_equal_a_rebuild_from_nothing(project, tmp_path, seed):
    draw, logs = random.Random(seed), project / "logs"
    for turn, change in enumerate(draw.sample(["late", "corrected", "deleted"], 3)):
        file = draw.choice(sorted(logs.iterdir())[1:])
        rows = pl.read_parquet(file, memory_map=False).sample(fraction=0.7, seed=turn)
        if change == "late":
            rows.with_columns(pl.col("timestamp") - timedelta(9)).write_parquet(
                logs / "late.parquet"
            )
        elif change == "corrected":
            rows.write_parquet(file)
        else:
            file.unlink()
        if turn:
            itemrec("-C", project, "run", "--skip-gate")
    fresh = tmp_path / "fresh"
    shutil.copytree(project, fresh, ignore=shutil.ignore_patterns("warehouse", "published", ".*"))
    itemrec("-C", fresh, "run")
    for table in ("events", "positives", "pairs"):
        assert exported(project, table).equals(exported(fresh, table))
    assert itemrec("-C", project, "report").stdout == itemrec("-C", fresh, "report").stdout
