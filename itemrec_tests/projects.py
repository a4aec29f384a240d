"""Small real projects, driven as a user drives them."""

import json
import shutil
from datetime import UTC, datetime

import dagster as dg
import polars as pl
from click.testing import CliRunner

from itemrec_assets.cli.main import main
from itemrec_assets.defs.assets import ProjectFolder
from itemrec_assets.defs.automation import sensor
from itemrec_assets.demo.generate import write_demo
from itemrec_assets.project.layout import Project

QUICK = [
    "model.factors=16",
    "tuning.seconds=0",
    "compute.threads=1",
    "positives.min_full_listens=1",
]
LAST_DAY = datetime(2024, 3, 27, tzinfo=UTC)


def itemrec(*words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def itemrec_json(*words):
    return json.loads(itemrec(*words, "--json").stdout)


def make(root, *settings):
    """January to March, a file a month. March's last days wait in later.parquet."""
    files = write_demo(root / "given", events=20_000, months=3)
    events = pl.read_parquet(files.events / "*.parquet")
    shutil.rmtree(files.events)
    (root / "logs").mkdir()
    events.filter(pl.col("timestamp") >= LAST_DAY).write_parquet(root / "later.parquet")
    for month in (1, 2, 3):
        rows = events.filter(
            pl.col("timestamp").dt.month() == month, pl.col("timestamp") < LAST_DAY
        )
        rows.write_parquet(root / "logs" / f"{month}.parquet")
    options = [word for setting in (*QUICK, *settings) for word in ("--set", setting)]
    itemrec("init", root, "--events", root / "logs", "--tracks", files.tracks, *options)
    return root


def add_later_events(root):
    shutil.copy(root / "later.parquet", root / "logs")


def edit(root, old, new):
    text = (root / "itemrec.toml").read_text()
    assert old in text
    (root / "itemrec.toml").write_text(text.replace(old, new))


def exported(root, table, *options):
    itemrec("-C", root, "export", table, "--out", root / "export.parquet", *options)
    return pl.read_parquet(root / "export.parquet")


def sensor_of(root):
    """A function that ticks the sensor once, and says whether that launches a refresh."""
    new_files = sensor(Project.open(root).settings.refresh)
    resources, cursor = {"project": ProjectFolder(path=str(root))}, None

    def launches():
        nonlocal cursor
        instance = dg.DagsterInstance.ephemeral()
        result = new_files(dg.build_sensor_context(instance, cursor, resources=resources))
        cursor = result.cursor or cursor
        return bool(result.run_requests)

    return launches


def built_by(root, *words):
    """Runs, and returns the assets that were built, as "name/partition"."""

    def stamps():
        files = (root / "warehouse").glob("*/*/stamp.json")
        return {(f"{f.parent.parent.name}/{f.parent.name}", f.stat().st_mtime_ns) for f in files}

    before = stamps()
    itemrec("-C", root, "run", *words)
    return {name.removesuffix("/all") for name, _ in stamps() - before}
