"""Files as people save them give the same events as clean ones, or a message that helps."""

import gzip
import zipfile

import duckdb
import polars as pl
import pytest

from itemrec_assets.ingest.values import define_macros
from itemrec_assets.project.errors import ItemrecError

HEADER = "user_id,track_id,timestamp,event,ms_played,rating\n"
CLEAN = HEADER + "007,1e5,2024-01-15 10:00:00,play,123456,\nNA,Café,2024-02-03 18:00:05,rate,,4.5\n"
EVENTS = [
    ("007", "1e5", "2024-01-15 10:00:00", "play", 123_456, None),
    ("NA", "Café", "2024-02-03 18:00:05", "rate", None, 4.5),
]
GOOD = "u,t,2024-01-15 10:00:00,play,1,\n"
ANY_SHARE = {"max_rejected_share": 1}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r", 2).rstrip(),
        CLEAN.replace(",", ";").replace("4.5", "4,5").replace("123456", "123.456"),
        CLEAN.replace(",", "\t").replace("123456", "123,456"),
        CLEAN.replace(HEADER, "User ID ,TrackId,Timestamp,EVENT,ms played,Rating,\n"),
        'My "plays\n\nExported,today\n' + CLEAN.replace("\n", "\n\n  \n,,,,,\n"),
        CLEAN + CLEAN + "Total,,,,123456,4.5\n",
        CLEAN.replace("2024-01-15 10:00:00", "45306.41666667").replace(
            "2024-02-03 18:00:05", "45325.75005787"
        ),
        CLEAN.replace(",", ", ").replace("play,", "Played,"),
        CLEAN.replace("2024-01-15 10:00:00", "1/15/24 10:00 AM").replace("2024-02-03", "2/3/2024"),
        CLEAN.replace("timestamp", "date,time").replace(" 1", ",1"),
    ],
)
def test_variations_read_alike(desk, text):
    [file] = desk.init(desk.write("plays [1].CSV", text)).files
    assert (desk.events(), file.rejected) == (EVENTS, 0)


def test_spellings_of_a_number():
    with duckdb.connect() as db:
        define_macros(db)
        for macro, spellings in {
            "number_with_point": ["-1,234.5", "−1234.5", "(1234.5)", "1 234.5-", "-1.2345e3"],
            "number_with_comma": ["-1.234,5", "−1234,5", "(1 234,5)", "-1,2345E+03"],
        }.items():
            query = f"SELECT {macro}(x) FROM unnest(?) AS t(x)"
            read = db.execute(query, [[*spellings, "inf", "1,23,4", "5 ms"]]).fetchall()
            assert read == [(-1234.5,)] * len(spellings) + [(None,)] * 3


def test_spellings_of_a_time():
    spellings = [
        *("2024-02-03T18:04:00Z", "2024-02-03 23:34+05:30", "2024-02-03 13:04:00 -0500"),
        *("1706983440", "1706983440000", "1706983440000000", "1706983440000000000"),
        *("1706983440.0", "1,706,983,440", "20240203180400", "2024/2/3 18:04", "3.2.2024 18:04"),
        *("03/02/2024 6:04 pm", "3-2-2024 18:04:00", "03 Feb 2024, 18:04", "3-Feb-24 18:04"),
        *("Sat, 03 Feb 2024 18:04:00 GMT", "February 3rd, 2024 at 6:04 PM", "2024-02-03 6:04 PM"),
        *("03/Feb/2024:19:04:00 +0100", "2024-02-03 18:04:00,000", "20240203T180400Z"),
        *("2024-02-03 18:04:00 GMT", "2024-02-03 19:04:00 Europe/Berlin"),
    ]
    nonsense = ["yesterday", "1.70698E+09", "31/02/2024", "infinity", "2024-13-01", "18:04", "nan"]
    nonsense += [f"2024-02-03 18:04:00 {zone}" for zone in ("BST", "AST", "IST", "CST")]
    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'UTC'")
        define_macros(db)
        query = "SELECT x, micros(x, 'dmy') FROM unnest(?) AS t(x)"
        read = dict(db.execute(query, [spellings + nonsense]).fetchall())
    assert read == dict.fromkeys(spellings, 1706983440 * 10**6) | dict.fromkeys(nonsense)


@pytest.mark.parametrize(
    ("content", "setting", "answer"),
    [
        (CLEAN.encode("cp1252"), "events.encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "events.encoding", {"encoding": "utf-16"}),
        (
            CLEAN.replace("play,", "spin,"),
            "events.event_names.spin",
            {"event_names": {"spin": "play"}},
        ),
        (
            CLEAN.replace("play,", "a.b,"),
            "events.event_names.a.b",
            {"event_names": {"a": {"b": "play"}}},
        ),
        (
            CLEAN.replace("user_id", "who"),
            "events.columns.user_id",
            {"columns": {"user_id": "who"}},
        ),
        (CLEAN.removeprefix(HEADER), "events.header", {"header": HEADER.strip().split(",")}),
        (CLEAN.replace("-", "~"), "events.time_format", {"time_format": "%Y~%m~%d %H:%M:%S"}),
    ],
)
def test_a_message_names_the_setting_that_answers_it(desk, content, setting, answer):
    desk.write("plays.csv", content)
    with pytest.raises(ItemrecError, match=f"plays.csv.*{setting}"):
        desk.init("plays.csv")
    desk.init("plays.csv", **answer)
    assert desk.events() == EVENTS


def test_date_order_is_proved_or_asked_for(desk):
    log = "user_id,track_id,timestamp\n" + "u,t,01/02/2024\n" * 2500
    with pytest.raises(ItemrecError, match=r"01/02/2024.*events\.date_order"):
        desk.init(desk.write("plays.csv", log))
    assert desk.init("plays.csv", date_order="mdy").first.month == 1
    assert desk.init(desk.write("plays.csv", log + "u,t,13/02/2024\n")).first.month == 2


@pytest.mark.parametrize("second", ["u,t2,2024-01-15,,,\n\n", 'u,"two\nlines",2024-01-15,,,\n'])
def test_rejects_have_file_line_and_reason(desk, second):
    bad = [
        "u,t,soon,play,1,\n",
        "u,t,2024-01-15,203.0.113.9\n",
        ",t,2024-01-15,play,1,\n",
        "u,t,2024-01-15,play,1,,more\n",
        "u,t,2024-01-15,play,long,\n",
        "u,t,2024-01-15,rate,,\n",
    ]
    desk.write("plays.csv", "Plays\n" + HEADER + GOOD + second + "".join(bad))
    with pytest.raises(ItemrecError, match=r"6 of 8 rows.*ingest\.max_rejected_share=0\.75"):
        desk.init("plays.csv")
    rejects = desk.init("plays.csv", ingest=ANY_SHARE).rejects()
    words = ["time", "fewer fields", "no user", "more fields", "play length", "rating"]
    assert [(file, line) for file, line, _ in rejects] == [
        (str(desk.root / "plays.csv"), line) for line in range(6, 12)
    ]
    assert all(word in reject.reason for word, reject in zip(words, rejects, strict=True))
    assert len(desk.events()) == 2 and "203.0.113" not in desk.stored()


def test_bad_bytes_far_down_cost_one_row(desk):
    log = "user_id,track_id,timestamp,title\n" + f"u,t,2024-01-15,{'x' * 1000}\n" * 1100
    desk.write("plays.csv", log.encode() + b"u,t,2024-01-16,caf\xe9\nu,t,soon,x\n")
    encoding, time = desk.init("plays.csv").rejects()
    assert (encoding.line, time.line) == (1102, 1103) and "events.encoding" in encoding.reason


def test_bad_lines_of_json(desk):
    good = '{"user_id": 12345678901234567890123, "track_id": "t", "timestamp": "2024-01-15"}\n'
    desk.write("plays.jsonl", good + "\n \n{oops\n[1]\n" + good.replace("2024", "x"))
    assert [r.line for r in desk.init("plays.jsonl", ingest=ANY_SHARE).rejects()] == [4, 5, 6]
    assert [event[0] for event in desk.events()] == ["12345678901234567890123"]


def test_stray_times_do_not_stretch_the_span(desk):
    days = ["1970-01-01", "2099-01-01", "2001-01-01", *(f"2024-01-{d}" for d in range(10, 30))]
    log = "user_id,track_id,timestamp\n" + "".join(f"u,t,{day}\n" for day in days)
    sources = desk.init(desk.write("plays.csv", log))
    assert (str(sources.first.date()), str(sources.last.date())) == ("2024-01-10", "2024-01-29")
    assert [reject.line for reject in sources.rejects()] == [2, 3]
    assert sum(sources.files[0].left_out.values()) == 1 and len(desk.events()) == 20


JSON_ROW = '{"user_id": "u", "track_id": "t", "timestamp": "2024-01-15"}'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", HEADER + GOOD * 500 + "u,t,2024-01", "cut short"),
        ("a.csv.gz", gzip.compress((HEADER + GOOD * 500).encode())[:-12], "cut short"),
        ("a.json", f"[{JSON_ROW}, {JSON_ROW}", "cut short"),
        ("a.jsonl", f"{JSON_ROW}\n" * 500 + JSON_ROW[:20], "cut short"),
        ("a.parquet", b"PAR1" + bytes(50), "cut short"),
        ("a.zip", b"PK\x03\x04", "cut short"),
        ("a.csv", HEADER + GOOD * 500 + 'u,"t,x\n' + GOOD * 2, "line 502: a quote"),
        ("a.csv", "", "is empty"),
        ("a.csv", HEADER + GOOD + "x" * 1_100_000 + "\n" + GOOD, "1,000,000 bytes"),
        ("a.jsonl", '{"a":' * 5000 + "1" + "}" * 5000, "nested"),
        ("a.jsonl", f"{JSON_ROW}\n" * 2500 + "[" * 5000 + "]" * 5000 + "\n", "nested"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_refusals(desk, name, content, message):
    with pytest.raises(ItemrecError, match=f"{name}.*{message}"):
        desk.init(desk.write(name, content))


def test_parquet_that_is_damaged_within(desk):
    desk.write("a.parquet", pl.read_csv((HEADER + GOOD).encode()))
    whole = (desk.root / "a.parquet").read_bytes()
    with pytest.raises(ItemrecError, match=r"a\.parquet is damaged"):
        desk.init(desk.write("a.parquet", whole[:4] + bytes(30) + whole[34:]))


def test_a_file_that_unpacks_too_far_is_refused(desk, monkeypatch):
    monkeypatch.setattr("itemrec_assets.ingest.parts.ALWAYS_UNPACKED", 1000)
    log = HEADER + GOOD * 100_000
    with zipfile.ZipFile(desk.root / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", log)
    for name in ("a.zip", desk.write("a.csv.gz", gzip.compress(log.encode()))):
        with pytest.raises(ItemrecError, match="200 times its size"):
            desk.init(name)
    assert not list(desk.compute.scratch.iterdir())
