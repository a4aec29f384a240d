"""The assets as Dagster's own tools see and run them."""

import itertools
from dataclasses import replace
from datetime import UTC, date, datetime

import dagster as dg
import numpy as np
import polars as pl
import pytest

from itemrec_assets.defs.build import build_defs
from itemrec_assets.defs.instance import open_instance
from itemrec_assets.defs.partitions import partitions
from itemrec_assets.evaluation.comparison import Comparison
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.layout import Project
from itemrec_assets.project.periods import Calendar
from itemrec_tests.projects import built_by, edit, itemrec

SPLIT = "2024-03-01"


@pytest.fixture
def project(project):
    itemrec("-C", project, "run")  # the copy has moved, so its files are read again
    return project


def materialize(root, *names, split=SPLIT, **configs):
    defs = build_defs(Project.open(root))
    return dg.materialize(
        defs.assets,
        selection=list(names),
        partition_key=split,
        resources=defs.resources,
        run_config={"ops": {name: {"config": config} for name, config in configs.items()}},
        raise_on_error=False,
    )


def verdicts(result):
    return {check.check_name: check.passed for check in result.get_asset_check_evaluations()}


def test_the_lineage_is_the_papers(finished):
    defs = build_defs(Project.open(finished))
    dg.Definitions.validate_loadable(defs)
    graph = defs.resolve_asset_graph()
    chain = [
        "source_files",
        "events",
        "merged_positives",
        "filtered_positives",
        "cooccurrences",
        "itemc",
        "comparison",
        "report",
    ]
    for parent, child in itertools.pairwise(chain):
        assert dg.AssetKey(parent) in graph.get(dg.AssetKey(child)).parent_keys
    assert all(node.description and node.kinds for node in graph.asset_nodes)


@pytest.mark.parametrize("unit", ["day", "week", "month", "quarter", "year"])
def test_partitions_are_the_calendars_periods_up_to_today(unit):
    calendar = Calendar.covering(date(2024, 11, 15), datetime.now(UTC).date(), unit)
    assert partitions(calendar, "period").get_partition_keys() == list(map(str, calendar))
    assert partitions(calendar, "split").get_partition_keys() == list(map(str, calendar.cutoffs))


def test_runs_from_the_cli_are_on_record_with_their_metadata(finished):
    with open_instance(Project.open(finished)) as instance:

        def latest(name):
            return instance.get_latest_materialization_event(
                dg.AssetKey(name)
            ).asset_materialization

        assert {run.status for run in instance.get_runs()} == {dg.DagsterRunStatus.SUCCESS}
        assert len(instance.get_materialized_partitions(dg.AssetKey("events"))) == 3
        assert "Sampled to the cap" in latest("filtered_positives").metadata["funnel"].value
        assert "image/png" in latest("itemc").metadata["loss curve"].value
        assert "| itemc |" in " ".join(latest("comparison").metadata["MPR by bin"].value.split())


def test_the_checks_pass_on_sound_data(project):
    result = materialize(project, "filtered_positives", "item", "comparison")
    assert verdicts(result) == {
        "no_leakage": True,
        "finite_vectors": True,
        "better_than_chance": True,
    }


def test_a_leak_fails_its_check_and_stops_the_run(project):
    file = project / "warehouse/filtered_positives" / SPLIT / "positives-00000.parquet"
    rows = pl.read_parquet(file, memory_map=False)
    rows.with_columns(pl.col("timestamp") + pl.duration(days=1)).write_parquet(file)
    result = materialize(project, "filtered_positives", "cooccurrences")
    assert verdicts(result) == {"no_leakage": False}
    assert not result.asset_materializations_for_node("cooccurrences")
    assert not materialize(project, "cooccurrences").success  # nor does a later run read it


def test_a_nan_fails_its_check(project):
    folder = project / "warehouse/item" / SPLIT
    model = Embedding.load(folder)
    replace(model, vectors=model.vectors * np.nan).save(folder)
    assert verdicts(materialize(project, "item")) == {"finite_vectors": False}


def test_chance_fails_its_check(project):
    folder = project / "warehouse/comparison" / SPLIT
    comparison = Comparison.read(folder)
    comparison.models["item"].intervals["mpr"] = (0.48, 0.51)
    comparison.write(folder)
    assert verdicts(materialize(project, "comparison")) == {"better_than_chance": False}


def test_an_asset_refuses_inputs_that_are_out_of_date(project):
    edit(project, "min_users_per_track = 5", "min_users_per_track = 6")
    [failure] = materialize(project, "cooccurrences").get_step_failure_events()
    assert "filtered_positives 2024-03-01, which is missing or out of date" in (
        failure.event_specific_data.user_failure_data.description
    )


def test_run_config_overrides_a_parameter(project):
    result = materialize(project, "item", item={"parameters": {"epochs": 1}})
    [made] = result.asset_materializations_for_node("item")
    assert (made.metadata["reused"].value, made.metadata["parameters"].value["epochs"]) == (
        False,
        1,
    )
    assert not materialize(project, "item", item={"parameters": {"epoch": 1}}).success
    assert "built with the run config" in itemrec("-C", project, "status").stdout
    assert f"item/{SPLIT}" in built_by(project, "--split", SPLIT)
