"""Real processes: the UI with its daemon, a running server, and runs that are killed or collide."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from datetime import timedelta

import polars as pl
import pytest

from itemrec_assets import Recommender
from itemrec_assets.serving.versions import Published
from itemrec_tests.processes import eventually, listening
from itemrec_tests.projects import add_later_events, edit, exported, itemrec

KILLS = int(os.environ.get("ITEMREC_TEST_KILLS", 3))
TABLES = ("events", "positives", "pairs", "vectors", "neighbours")


def command(root, *words):
    return [sys.executable, "-m", "itemrec_assets.cli", "-C", *map(str, (root, *words))]


def opens_whole(root):
    return len(Recommender.open(root).similar(exported(root, "vectors")["track_id"][0], n=5)) == 5


@pytest.fixture(scope="module")
def undisturbed(finished, tmp_path_factory):
    """The tables after a refresh that nothing interrupts."""
    root = shutil.copytree(finished, tmp_path_factory.mktemp("undisturbed") / "project")
    add_later_events(root)
    itemrec("-C", root, "run")
    return {table: exported(root, table) for table in TABLES}


def assert_same_tables(root, expected):
    for table in TABLES:
        assert exported(root, table).equals(expected[table]), table
    assert not list(root.rglob(".unfinished-*"))


def test_under_the_daemon_a_new_file_reaches_a_running_server(project):
    edit(project, "on_new_files = false", "on_new_files = true")
    later = pl.read_parquet(project / "later.parquet")
    april = later.with_columns(pl.col("timestamp") + timedelta(6))
    partitions = (
        '{ assetNodeOrError(assetKey: {path: ["events"]}) { ... on AssetNode { partitionKeys } } }'
    )
    with listening(command(project, "ui")) as ui, listening(command(project, "serve")) as server:
        april.write_parquet(project / "logs/4.parquet")
        assert eventually(lambda: "v0002" in server.get("/health").text)
        assert eventually(
            lambda: "2024-04-01" in ui.post("/graphql", json={"query": partitions}).text
        )
    manifest = json.loads((project / "published/versions/v0002/manifest.json").read_text())
    assert manifest["data"]["last_event"].startswith("2024-04")


def test_a_run_can_be_killed_at_any_moment(project, undisturbed):
    """Each run is killed a moment after a random step has begun, and the next takes over."""
    draw, before = random.Random(0), shutil.copytree(project, project.with_name("before"))
    add_later_events(project)
    kills = 0
    while kills < KILLS:
        with subprocess.Popen(command(project, "run"), stderr=subprocess.PIPE, text=True) as run:
            for _ in range(draw.randint(1, 9)):
                run.stderr.readline()
            time.sleep(draw.uniform(0, 0.2))
            run.kill()
        assert run.returncode in (0, -9)
        assert opens_whole(project)
        kills += run.returncode == -9
        if Published(project / "published").current() != "v0001" and kills < KILLS:
            itemrec("-C", project, "run")
            assert_same_tables(project, undisturbed)
            shutil.rmtree(project)
            add_later_events(shutil.copytree(before, project))
    subprocess.run(command(project, "run"), check=True)
    assert_same_tables(project, undisturbed)


def test_two_runs_at_once_publish_one_version(project, undisturbed):
    add_later_events(project)
    runs = [subprocess.Popen(command(project, "run")) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert Published(project / "published").versions() == ["v0001", "v0002"]
    assert_same_tables(project, undisturbed)


def test_a_half_written_file_is_refused_until_it_is_whole(project, undisturbed):
    (project / "logs/later.parquet").write_bytes((project / "later.parquet").read_bytes()[:5000])
    assert "later.parquet" in itemrec("-C", project, "run", code=1).stderr
    assert opens_whole(project)
    add_later_events(project)
    itemrec("-C", project, "run")
    assert_same_tables(project, undisturbed)


def test_no_room_for_dagsters_own_record_gets_a_message(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    run = subprocess.run(command(project, "run"), preexec_fn=limit, capture_output=True, text=True)
    assert run.stderr.startswith("Error: Dagster cannot keep its record")


@pytest.mark.parametrize("room", [20_000, 150_000])
def test_a_write_that_fails_gets_a_message_and_loses_nothing(project, undisturbed, room):
    """A limit on a file's size fails a write as a full disk does, and needs no privileges."""
    add_later_events(project)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        message = itemrec("-C", project, "run", code=1).stderr
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Error: " in message
    assert opens_whole(project)
    itemrec("-C", project, "run")
    assert_same_tables(project, undisturbed)
