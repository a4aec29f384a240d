import hashlib
import logging
from datetime import date

import pytest

from itemrec_assets.ingest.sources import pending
from itemrec_tests.ingest.test_formats import NOON, extended, scrobbles, short, titles

EXTENDED, SHORT = "me/endsong_0.json", "me/StreamingHistory0.json"
MONTHS = [(date(2024, month, 1), date(2024, month + 1, 1)) for month in (2, 3)]
TIDE = ("me", "Tide", "2024-02-01 12:00:00")


def secret(ts="03-01T12:03:20", ms=180_123):
    return extended(ts, ms, "Secret", "spotify:track:hush", incognito_mode=True)


def versions(desk):
    return [desk.sources.period_version(*month) for month in MONTHS]


@pytest.fixture
def exports(desk):
    desk.write(EXTENDED, [extended("02-01T12:03:00", 180_000), secret()])
    desk.write(SHORT, [short("02-01 12:03", 180_000), short("03-01 12:03", 180_123, "Secret")])
    return desk


def test_a_private_play_is_left_out_of_every_export_and_of_the_cache(exports):
    exports.write("me/scrobbles.csv", scrobbles((NOON + 25, "SECRET")))
    sources = exports.init("me")
    assert titles(exports) == [(*TIDE, "complete", 180_000)] and len(exports.catalogue()) == 1
    assert sources.last.month == 2
    assert sum(f.left_out.get("marked as private in another export", 0) for f in sources.files) == 2
    stored = exports.stored().lower().replace(str(exports.root).lower(), "")
    assert not any(word in stored for word in ("secret", "hush", "180123", "2024, 3, 1"))
    assert pending(exports.settings, exports.root, exports.cache) == []
    assert not any(file.fresh for file in exports.read().files)

    exports.read([hashlib.sha256(b"me").hexdigest()])
    assert not list(exports.cache.rglob("private.parquet"))
    exports.init("me", ingest={"keep_private": True})
    assert [play[1] for play in titles(exports)] == ["Secret", "Tide"]


def test_versions_change_when_the_events_do(exports):
    public = extended("02-01T12:03:00", 180_000)
    exports.init("me")
    hidden = versions(exports)
    exports.write(EXTENDED, [public, secret(), secret("03-09T08:00:00")])
    exports.read()
    assert versions(exports) == hidden

    exports.write(EXTENDED, [public])
    exports.read()
    february, march = versions(exports)
    assert february == hidden[0] and march != hidden[1] and len(exports.events(*MONTHS[1])) == 1

    exports.write("me/endsong_1.json", [secret()])
    exports.read()
    assert versions(exports) == hidden and exports.events(*MONTHS[1]) == []


def test_other_plays_of_the_song_are_kept(desk):
    desk.write(EXTENDED, [secret()])
    close = [short("03-01 12:03", 180_123, "Secret"), short("03-01 12:00", 2000, "Secret")]
    desk.write(SHORT, [*close, short("03-01 12:06", 180_123, "Secret")])
    desk.init("me", user="me")
    assert [event[2][11:] for event in desk.events()] == ["11:59:58", "12:02:59"]


def test_a_copy_starts_within_90_seconds_and_is_the_same_persons(desk):
    days = {1: -91, 2: -90, 3: 90, 4: 91}
    desk.write(EXTENDED, [secret(f"03-0{day}T12:03:20", 180_000) for day in days])
    rows = [
        f"{user},spotify:track:hush,{NOON + 86400 * (day - 1) + 20 + lag}\n"
        for day, lag in days.items()
        for user in ("me", "you")
    ]
    desk.init(EXTENDED, desk.write("a.csv", "user_id,track_id,timestamp\n" + "".join(rows)))
    kept = [f"{user} {time[9]}" for user, _, time, *_ in desk.events()]
    assert kept == ["me 1", "me 4", "you 1", "you 2", "you 3", "you 4"]


def test_within_one_format_only_the_same_record_is_a_copy(desk):
    desk.write("logs/a.csv", f"user_id,track_id,timestamp,private\nu,t,{NOON},1\nu,t,soon,1\n")
    desk.write("logs/b.csv", f"user_id,track_id,timestamp\nu,t,{NOON}\nu,t,{NOON + 30}\n")
    desk.init("logs")
    assert [event[2] for event in desk.events()] == ["2024-03-01 12:00:30"]


def test_exports_that_share_only_private_plays_are_one_persons(desk):
    public = [extended(f"{month}-01T12:03:00", 180_000) for month in ("02", "04")]
    desk.write(EXTENDED, [*public, secret()])
    desk.write(SHORT, [short("03-01 12:03", 180_123, "Secret")])
    desk.init("me")
    assert [play[:2] for play in titles(desk)] == [("me", "Tide")] * 2


def test_rows_left_out_are_told_once(exports, caplog):
    exports.write(EXTENDED, [secret(), extended("03-01T15:00:00", 1000, None, None)])
    with caplog.at_level(logging.INFO):
        exports.init("me")
    told = [message for message in caplog.messages if message.startswith("Rows left out")]
    assert len(told) == len(set(told)) == 3
