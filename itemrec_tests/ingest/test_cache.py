import hashlib
import random
from dataclasses import replace
from datetime import date

import polars as pl
import pytest

from itemrec_assets.ingest import events, reading, repeats
from itemrec_assets.ingest.events import event_files, write_events
from itemrec_assets.ingest.sources import Sources, pending
from itemrec_assets.ingest.span import main_span
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.tables import EVENTS

JAN, FEB, MAR = (date(2024, month, 1) for month in (1, 2, 3))


def log(*rows):
    return "user_id,track_id,timestamp\n" + "".join(f"{row}\n" for row in rows)


def versions(sources):
    return sources.period_version(JAN, FEB), sources.period_version(FEB, MAR)


def waiting(desk):
    return [path[-5:] for path in pending(desk.settings, desk.root, desk.cache)]


def test_only_what_changed_is_read_again(desk):
    desk.write("logs/a.csv", log("u,t1,2024-01-05"))
    desk.write("logs/b.csv", log("u,t2,2024-02-05"))
    first = desk.init("logs")
    assert waiting(desk) == [] and not any(file.fresh for file in desk.read().files)
    assert Sources.open(desk.cache).version == first.version

    desk.write("logs/b.csv", log("u,t2,2024-02-05", "u,late,2024-02-06"))
    desk.write("logs/c.csv", log("u,t1,2024-01-05"))
    desk.write("logs/d.csv.tmp", "half")
    assert waiting(desk) == ["b.csv", "c.csv"]
    assert [file.fresh for file in desk.read().files] == [False, True, True]
    assert [a == b for a, b in zip(versions(first), versions(desk.sources), strict=True)] == [
        True,
        False,
    ]
    assert len(desk.events()) == 3

    (desk.root / "logs/b.csv").unlink()
    assert waiting(desk) == ["b.csv"]
    assert desk.read().last.month == 1 and "late" not in desk.stored()


def test_a_new_id_for_a_name_changes_the_periods_that_used_the_name(desk):
    header = "user_id,track_id,artist,title,timestamp\n"
    desk.write("logs/a.csv", header + "u,,Mara Vey,Tide,2024-01-05\nu,,Mara Vey,Reef,2024-02-05\n")
    january, february = versions(desk.init("logs"))
    desk.write("logs/b.csv", header + "u,t1,Mara Vey,Tide,2024-03-05\n")
    assert versions(desk.read())[0] != january and versions(desk.sources)[1] == february
    assert [event[1] for event in desk.events(JAN, FEB)] == ["t1"]


def test_incremental_equals_a_rebuild_whatever_the_order(new_desk):
    rng, desk, files = random.Random(0), new_desk(), {}
    rows = [f"u{n % 3},t{n % 7},2024-0{1 + n % 2}-1{n % 5}" for n in range(40)]
    for step in range(4):
        name = f"logs/{rng.randrange(3)}.csv"
        files[name] = rng.choices(rows, k=15)
        desk.write(name, log(*files[name]))
        desk.read() if step else desk.init("logs")
    rebuilt, everything = new_desk(), [row for file in files.values() for row in file]
    rebuilt.init(rebuilt.write("all.csv", log(*rng.sample(everything, len(everything)))))
    assert len(desk.events()) == len(set(everything))
    for period in ((JAN, FEB), (FEB, MAR), (date(2024, 1, 12), date(2024, 2, 12))):
        assert desk.events(*period) == rebuilt.events(*period) != []


@pytest.mark.parametrize("period", [(JAN, FEB), (FEB, MAR), (JAN, MAR)])
def test_every_period_has_the_canonical_columns(desk, period):
    sources = desk.init(desk.write("a.csv", log("u,t,2024-01-05", "u,t,2024-03-05")))
    write_events(sources, *period, out := desk.root / "out", desk.compute)
    with desk.compute.duckdb() as db:
        table = db.read_parquet(f"{out}/*")
        assert table.columns == [column.name for column in EVENTS]
        assert table.types == [db.sqltype(column.type) for column in EVENTS]


def test_a_forgotten_user_is_nowhere_in_the_cache(desk):
    desk.write("a.csv", log("ursula,t1,2024-01-05", "ursula,t1,soon", "vic,t2,2024-02-05"))
    february = versions(desk.init("a.csv", ingest={"max_rejected_share": 1}))[1]
    forgotten = [hashlib.sha256(b"ursula").hexdigest()]
    assert versions(desk.read(forgotten))[1] == february
    assert "ursula" not in desk.stored() and "vic" in desk.stored() and not desk.sources.rejects()

    (desk.root / "a.csv").unlink()
    with pytest.raises(ItemrecError, match="No log file"):
        desk.read([*forgotten, hashlib.sha256(b"vic").hexdigest()])
    assert "vic" not in desk.stored()


def test_a_file_that_grows_while_it_is_read_is_not_kept(desk, monkeypatch):
    desk.write("logs/a.csv", log("u,t1,2024-01-05"))
    before = desk.init("logs")
    desk.write("logs/b.csv", log("u,t2,2024-01-05"))
    layout_of = reading.layout_of

    def with_a_writer(*arguments):
        desk.write("logs/b.csv", log("u,t2,2024-01-05", "u,t3,2024-01-05"))
        return layout_of(*arguments)

    monkeypatch.setattr(reading, "layout_of", with_a_writer)
    with pytest.raises(ItemrecError, match=r"b\.csv changed while it was read"):
        desk.read()
    assert Sources.open(desk.cache).version == before.version and len(desk.events()) == 1
    monkeypatch.undo()
    assert desk.read().summary(desk.compute).rows == 3


def test_the_project_folder_can_hold_the_log(desk):
    desk.write("a.csv", log("u,t1,2024-01-05"))
    desk.init(".")
    assert len(desk.read().files) == 1


def test_a_log_with_no_rows(desk):
    sources = desk.init(desk.write("a.csv", log()))
    assert (sources.first, sources.summary(desk.compute), desk.events()) == (
        None,
        (0, 0, 0, {}),
        [],
    )
    assert desk.catalogue() == {}


def test_a_file_that_is_not_a_log_fails_later_runs(desk):
    desk.write("logs/a.csv", log("u,t1,2024-01-05"))
    desk.init("logs")
    desk.write("logs/b.parquet", pl.DataFrame({"user_id": ["u"], "track": ["t"]}))
    with pytest.raises(ItemrecError, match=r"b\.parquet has no column"):
        desk.read()


def test_main_span():
    assert main_span({0: 1, 5000: 500, 5030: 500, 9000: 2}) == range(5000, 5031)
    assert main_span({4800: 1, 5000: 500, 5030: 500, 5300: 1}) == range(4800, 5301)
    assert main_span({0: 50, 5000: 500}) == range(5001)


@pytest.mark.parametrize("at_once", [7, 1000])
def test_large_files_are_linked_and_shared_rows_still_count_once(new_desk, monkeypatch, at_once):
    monkeypatch.setattr(events, "LEAST_LINKED", 10)
    monkeypatch.setattr(repeats, "HASHES_AT_ONCE", at_once)
    monkeypatch.setattr(repeats, "WORTH_OPENING", 1)
    january = [f"u{n},t{n % 7},2024-01-1{n % 5}" for n in range(63)]
    february = [row.replace("-01-", "-02-") for row in january]
    desk, whole = new_desk(), new_desk()
    desk.compute = replace(desk.compute, threads=2, memory=2 * 10**9)
    desk.write("logs/a.csv", log(*january[:30], *february[:40], *february[:3]))
    desk.write("logs/b.csv", log(*january[30:60], *february[35:]))
    desk.write("logs/c.csv", log(*january[60:]))
    assert desk.init("logs").files[0].left_out == {reading.REPEATED: 3}
    assert desk.sources.summary(desk.compute) == (126, 63, 7, {"play": 126})
    whole.init(whole.write("all.csv", log(*january, *february)))
    for period, rows, files in (
        ((JAN, FEB), 63, 3),
        ((FEB, MAR), 63, 1),
        ((JAN, date(2024, 1, 11)), 13, 1),
    ):
        assert desk.events(*period) == whole.events(*period) and desk.version == whole.version
        assert len(desk.events(*period)) == rows
        assert len(event_files(desk.root / "project" / "events")) == files
