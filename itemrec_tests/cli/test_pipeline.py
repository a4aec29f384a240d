import shutil
from datetime import UTC, datetime

import polars as pl
import pytest
from filelock import FileLock, Timeout

from itemrec_assets.defs import runs, tuning
from itemrec_assets.defs.stored import stored_table
from itemrec_assets.interactions import splits
from itemrec_assets.models.recipes import RECIPES
from itemrec_assets.project.layout import Project
from itemrec_tests.projects import built_by, edit, exported, itemrec, itemrec_json, make
from itemrec_tests.worked import plays

COLUMNS = {
    "events": ["user_id", "track_id", "timestamp", "event", "ms_played", "rating"],
    "positives": ["user_id", "track_id", "timestamp"],
    "pairs": ["track_id", "context_id", "count"],
    "vectors": ["track_id", "vector"],
    "neighbours": ["track_id", "rank", "similar_id", "score"],
}


def write_log(path, events):
    pl.from_dicts(events).select("user_id", "track_id", "timestamp").write_csv(path)
    return path


def test_the_report_has_every_model_and_figure(finished):
    report = itemrec_json("-C", finished, "report")
    assert report["split"] == "2024-03-01"
    assert list(report["models"]) == [*RECIPES, "served"]
    for figures in report["models"].values():
        assert {"mpr", "mpr_weighted", "mpr_by_bin", "recall_warm", "recall_all"} <= set(figures)
    assert (
        report["models"]["served"]["recall_all"] > 1.5 * report["models"]["popular"]["recall_all"]
    )


@pytest.mark.parametrize("split", [(), ("--split", "2024-03-01")])
@pytest.mark.parametrize("table", COLUMNS)
def test_exports_have_the_promised_columns(finished, table, split):
    rows = exported(finished, table, *split)
    assert rows.columns == COLUMNS[table]
    assert len(rows) > 100
    if split and "timestamp" in rows.columns:
        assert rows["timestamp"].max() < datetime(2024, 3, 1, tzinfo=UTC)


def test_pairs_go_both_ways(finished):
    pairs = exported(finished, "pairs")
    assert set(pairs.rows()) == set(pairs.select("context_id", "track_id", "count").rows())


def test_events_are_exported_whole_and_sorted(finished):
    stored = pl.read_parquet(finished / "warehouse/events/*/*.parquet")
    assert exported(finished, "events").equals(stored.sort(pl.all()))


@pytest.mark.parametrize(("table", "waits"), [("pairs", True), ("neighbours", False)])
def test_no_run_starts_while_the_warehouse_is_exported(project, table, waits):
    def a_run_would_wait():
        try:
            with FileLock(project / ".lock", blocking=False):
                return False
        except Timeout:
            return True

    with stored_table(Project.open(project), table, None, None, 5):
        assert a_run_would_wait() == waits
    assert not a_run_would_wait()


def test_every_catalogue_track_has_a_list(finished):
    lists = exported(finished, "neighbours", "-n", 7).group_by("track_id").agg("rank")
    assert set(lists["track_id"]) == set(pl.read_csv(finished / "given/tracks.csv")["track_id"])
    assert lists["rank"].unique().to_list() == [[1, 2, 3, 4, 5, 6, 7]]


@pytest.mark.parametrize(("suffix", "read"), [("csv", pl.read_csv), ("jsonl", pl.read_ndjson)])
def test_the_extension_picks_the_format(finished, tmp_path, suffix, read):
    itemrec("-C", finished, "export", "vectors", "--out", tmp_path / f"v.{suffix}")
    vectors = read(tmp_path / f"v.{suffix}")["vector"]
    first = vectors.str.json_decode(pl.List(pl.Float32))[0] if suffix == "csv" else vectors[0]
    assert first.to_list() == pytest.approx(exported(finished, "vectors")["vector"][0].to_list())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --split 2024-03-15", "one each month, from 2024-02-01 to 2024-03-01"),
        ("run --split 2024-03-01 --model best", "There is no model 'best'"),
        ("report --split 2024-02-01", "itemrec run --split 2024-02-01"),
        ("export vectors --out v.xlsx", ".parquet, .csv"),
        ("export vectors --out v.csv --model counts --split 2024-03-01", "counts has no vectors"),
        ("export vectors --out v.csv --model item", "give --split"),
        ("export vectors --out v.csv --model best", "There is no model 'best'"),
        ("export events --out logs/1.parquet", "input files"),
        ("export events --out logs/more/new.csv", "input files"),
        ("init . --events logs", "exists already"),
        (
            "init other --events logs --set window.radios=3",
            "window.radios: there is no such setting",
        ),
        ("init other --events missing.csv", "missing.csv"),
        ("-C nowhere run", "itemrec init"),
        ("demo .", "not a demo"),
    ],
)
def test_a_mistake_gets_one_message(project, monkeypatch, words, message):
    monkeypatch.chdir(project)
    assert message in itemrec(*words.split(), code=1).stderr


def test_one_model_is_trained_without_the_others(project):
    built = built_by(project, "--split", "2024-02-01", "--model", "itemc")
    assert {name.removesuffix("/2024-02-01") for name in built if name.endswith("02-01")} == {
        "merged_positives",
        "filtered_positives",
        "cooccurrences",
        "tuned_parameters",
        "itemc",
    }
    assert len(exported(project, "neighbours", "--split", "2024-02-01", "--model", "itemc")) > 100


def test_a_model_that_did_not_fit_is_trained_once_the_budget_allows(project):
    words = ("run", "--split", "2024-02-01", "--model", "ease")
    built_by(project, "--split", "2024-02-01", "--model", "popular")
    edit(project, "threads = 1", "threads = 1\nmemory_gb = 0.00001")
    assert "needs 0.8 GB of memory" in itemrec("-C", project, *words, code=1).stderr
    edit(project, "memory_gb = 0.00001", "memory_gb = 0.8")
    assert "ease is trained" in itemrec("-C", project, *words).stdout


def test_a_run_that_cannot_fit_says_so_before_it_trains(project):
    itemrec("-C", project, "run")
    edit(project, "threads = 1", "threads = 1\nmemory_gb = 0.001")
    edit(project, "factors = 16", "factors = 1024")
    said = itemrec("-C", project, "run", code=1).stderr
    assert "tracks and 1024 factors needs 0.8 GB of memory" in said
    assert "Building" not in said


def test_test_pairs_that_cannot_fit_do_not_let_a_model_out_unmeasured(project, monkeypatch):
    monkeypatch.setattr(splits, "BYTES_A_POSITIVE", 10**12)
    edit(project, "radius = 5", "radius = 4")
    said = itemrec("-C", project, "run", code=1).stderr
    assert "test positives needs" in said and "candidate_model" not in said


def test_advice_on_a_later_log_points_to_the_settings_file(project):
    logs = project / Project.open(project).settings.events[0].path
    pl.read_parquet(next(logs.iterdir())).with_columns(event=pl.lit("hum")).write_parquet(
        logs / "new.parquet"
    )
    said = itemrec("-C", project, "run", code=1).stderr
    assert "--set events.event_names.hum=ignore" in said
    assert said.count("make that setting in its itemrec.toml") == 1


def test_status_names_a_knowledge_setting_that_changed(project):
    edit(project, "settle = {}", 'settle = { Nobody = "" }')
    assert "knowledge.settle changed" in itemrec("-C", project, "status").stdout


def test_filters_that_leave_nothing_show_the_funnel(project):
    edit(project, "min_users_per_track = 5", "min_users_per_track = 5000")
    message = itemrec("-C", project, "run", code=1).stderr
    assert "Without thin listeners and tracks" in message
    assert "positives.min_users_per_track (now 5000)" in message


def test_help_cuts_no_commands_summary_short():
    commands = itemrec("--help").stdout.partition("Commands:")[2]
    assert "rollback" in commands
    assert "..." not in commands


def test_one_events_option_takes_several_paths(tmp_path):
    logs = [write_log(tmp_path / f"{user}.csv", plays({user: "abc"})) for user in ("ann", "bob")]
    assert "users: 2" in itemrec("init", tmp_path / "p", "--events", *logs).stdout


@pytest.mark.parametrize("event", ["play", "playlist_add"])
def test_init_misses_play_lengths_only_where_there_are_plays(tmp_path, event):
    log = write_log(tmp_path / "log.csv", plays({"ann": "abc"}))
    pl.read_csv(log).with_columns(event=pl.lit(event)).write_csv(log)
    said = itemrec("init", tmp_path / "p", "--events", log).stdout
    assert ("no column of play lengths" in said) == (event == "play")


def test_a_run_says_why_it_passes_over_a_split(project, monkeypatch):
    monkeypatch.setattr(runs, "ENOUGH_PAIRS", 10**9)
    assert "The split 2024-03-01 has only" in itemrec("-C", project, "run").stderr


def test_one_persons_short_log_publishes_and_says_it_is_unmeasured(tmp_path):
    sessions = ["abcd", "wxyz"] * 6
    events = [e for hour, heard in enumerate(sessions) for e in plays({"me": heard}, hour * 60)]
    said = itemrec("init", tmp_path / "p", "--events", write_log(tmp_path / "log.csv", events))
    assert "sessions stand in for users" in said.stdout
    assert Project.open(tmp_path / "p").settings.positives.listener == "session"
    assert "too little test data" in itemrec("-C", tmp_path / "p", "run").stdout
    similar = itemrec_json("-C", tmp_path / "p", "similar", "a", "-n", 3)
    assert {track["track_id"] for track in similar} == set("bcd")


def test_tuning_on_a_sample_is_confirmed_before_the_cutoff(project, monkeypatch):
    seen = []

    def confirmed(tuning, recipes, whole, settings):
        seen.append(pl.read_parquet(whole.training.folder / "t*-*.parquet"))
        return tuning

    monkeypatch.setattr(splits, "MOST_VALIDATION_EVENTS", 5000)
    monkeypatch.setattr(tuning, "ENOUGH_PAIRS", 1)
    monkeypatch.setattr(tuning, "confirmed", confirmed)
    shutil.rmtree(project / "warehouse/validation_split")
    edit(project, "seconds = 0.0", "seconds = 0.01")
    itemrec("-C", project, "run", "--split", "2024-03-01", "--model", "svd")
    sample = pl.read_parquet(project / "warehouse/validation_split/2024-03-01/t*-*.parquet")
    assert seen[0]["user_id"].n_unique() > 2 * sample["user_id"].n_unique()
    assert seen[0]["last_played"].max() < datetime(2024, 3, 1, tzinfo=UTC)


def test_tuning_sees_nothing_after_the_cutoff(tmp_path):
    root = make(tmp_path, "tuning.seconds=600", "tuning.trials=2", "synthetic=true")
    said = itemrec("-C", root, "run", "--split", "2024-03-01")
    assert "Synthetic data" in said.stdout
    assert "Side information: keeping creator" in said.stderr
    assert "Tuning svd: up to 2 trials" in said.stderr
    assert '"impl":[{' in (root / "warehouse/tuned_parameters/2024-03-01/tuning.json").read_text()
    listens = pl.read_parquet(root / "warehouse/validation_split/2024-03-01/t*-*.parquet")
    assert listens["last_played"].max() < datetime(2024, 3, 1, tzinfo=UTC)
