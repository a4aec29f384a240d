import gzip
import json
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa
import pytest

from itemrec_assets.ingest.recognise import remarks
from itemrec_assets.ingest.sources import pending

MBID = "0a1b2c3d-0000-4000-8000-123456789abc"
NOON = 1709294400  # 2024-03-01 12:00 UTC


def extended(ts, ms, title="Tide", uri="spotify:track:1", **more):
    return {
        "ts": f"2024-{ts}Z",
        "ms_played": ms,
        "ip_addr": "203.0.113.9",
        "platform": "Phone XL",
        "spotify_track_uri": uri,
        "master_metadata_track_name": title,
        "master_metadata_album_artist_name": title and "Mara Vey",
        "master_metadata_album_album_name": title and "Shore",
        "reason_end": "trackdone",
        "skipped": None,
        "incognito_mode": False,
    } | more


def short(end, ms, title="Tide"):
    return {"endTime": f"2024-{end}", "artistName": "Mara Vey", "trackName": title, "msPlayed": ms}


def scrobbles(*plays):
    rows = "".join(f'{at},"01 Mar 2024, 12:00",Mara Vey,,Shore,,{title},\n' for at, title in plays)
    return "uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid\n" + rows


def titles(desk):
    tracks = desk.catalogue()
    return sorted((user, tracks[track]["title"], *rest[:3]) for user, track, *rest in desk.events())


def test_spotify_extended(desk):
    episode = {"episode_name": "One", "episode_show_name": "Talk", "spotify_episode_uri": "e:1"}
    history = [
        extended("03-01T12:03:00", 180_000),
        extended("03-01T12:04:00", 2000, reason_end="fwdbtn", skipped=True),
        extended("03-01T13:00:00", 60_000, None, None, reason_end=None, **episode),
        extended("03-01T14:00:00", 1000, "Secret", "spotify:track:2", incognito_mode=True),
        extended("03-01T15:00:00", 1000, None, None),
    ]
    files = {"My Data/Streaming_History_Audio_2024_0.json": history, "ReadMeFirst.pdf": b"\xff"}
    [file] = desk.init(desk.write("export.zip", files)).files
    assert desk.events() == [
        ("me", "e:1", "2024-03-01 12:59:00", "play", 60_000, None),
        ("me", "spotify:track:1", "2024-03-01 12:00:00", "complete", 180_000, None),
        ("me", "spotify:track:1", "2024-03-01 12:03:58", "skip", 2000, None),
    ]
    assert (file.format, file.rows, file.rejected) == ("spotify-extended", 5, 0)
    assert file.left_out["played in private mode"] == 1 and sum(file.left_out.values()) == 2
    assert [(t["artist"], t["podcast"]) for t in desk.catalogue().values()] == [
        ("Talk", True),
        ("Mara Vey", False),
    ]
    assert not any(private in desk.stored() for private in ("203.0.113", "Phone", "Secret"))
    desk.init("export.zip", ingest={"keep_private": True})
    assert len(desk.events()) == 4


def test_spotify_short_among_the_other_files_of_its_export(desk):
    desk.write("MyData/StreamingHistory0.json", [short("03-01 12:03", 180_000)])
    desk.write("MyData/StreamingHistory1.json", [short("03-01 12:03", 0, "Reef")])
    desk.write("MyData/Userdata.json", {"username": "x"})
    desk.write("MyData/Follow.json", [])
    desk.init("MyData")
    desk.write("MyData/StreamingHistory2.json", [short("03-02 12:00", 0)])
    desk.read()
    assert titles(desk) == [
        ("me", "Reef", "2024-03-01 12:03:00", "play", 0),
        ("me", "Tide", "2024-03-01 12:00:00", "play", 180_000),
        ("me", "Tide", "2024-03-02 12:00:00", "play", 0),
    ]


def test_listenbrainz_export(desk):
    def listen(at, **more):
        about = {"track_name": "Tide", "artist_name": "Mara Vey", "release_name": "Shore"}
        return json.dumps({"listened_at": at, "track_metadata": about | more}) + "\n"

    mapped = {"mbid_mapping": {"recording_mbid": MBID}, "additional_info": {"duration_ms": 200_000}}
    files = {
        "user.json": {"user_id": 3, "username": "ida"},
        "feedback.jsonl": '{"score": 1}\n',
        "listens/2024/3.jsonl": listen(NOON),
        "listens/2024/4.jsonl": listen(NOON + 31 * 86400, **mapped),
    }
    desk.init(desk.write("export.zip", files))
    assert [event[:3] for event in desk.events()] == [
        ("ida", MBID, "2024-03-01 12:00:00"),
        ("ida", MBID, "2024-04-01 12:00:00"),
    ]
    assert desk.catalogue()[MBID]["duration_ms"] == 200_000


def test_listenbrainz_dump(desk):
    dump = {
        "listened_at": [datetime(2024, 3, 1, 12, tzinfo=UTC).replace(tzinfo=None)] * 2,
        "user_id": [7, 8],
        "recording_msid": ["a", "b"],
        "recording_mbid": [MBID, None],
        "recording_name": ["Tide", "tide"],
        "artist_name": ["Mara Vey", "MARA  VEY"],
        "artist_credit_mbids": [["x"], None],
        "release_name": ["Shore", None],
    }
    [file] = desk.init(desk.write("0.parquet", pl.DataFrame(dump))).files
    assert file.format == "listenbrainz-dump"
    assert [e[:3] for e in desk.events()] == [(u, MBID, "2024-03-01 12:00:00") for u in "78"]


def test_lastfm_1k_takes_a_quote_for_text(desk):
    log = (
        'u1\t2024-03-01T12:05:00Z\t\tMara Vey\t\t"Tide\n'
        f'u1\t2024-03-01T12:00:00Z\t{MBID}\tMara Vey\t{MBID}\tReef (12" Mix)\n'
    )
    desk.init(desk.write("listens.tsv.gz", gzip.compress(log.encode())))
    assert [play[:2] for play in titles(desk)] == [("u1", '"Tide'), ("u1", 'Reef (12" Mix)')]


@pytest.mark.parametrize(
    "line", ["{},{},,{},,{}", '"{}"\t"{}"\t""\t"{}"\t""\t"{}"', "Plays;;;;;\n{};{};;{};;{}"]
)
def test_lastfm_1k_saved_by_a_spreadsheet(desk, line):
    desk.init(desk.write("a.csv", line.format("u1", "2024-03-01T12:00:00Z", "Mara Vey", "Tide")))
    assert titles(desk) == [("u1", "Tide", "2024-03-01 12:00:00", "play", None)]


def test_lastfm_csv(desk):
    desk.init(desk.write("scrobbles.csv", scrobbles((NOON, "Tide"), ("", "Reef"))))
    assert titles(desk) == [
        ("me", t, "2024-03-01 12:00:00", "play", None) for t in ("Reef", "Tide")
    ]


@pytest.mark.parametrize("names", ["Artist Name,Content Name", "Container Artist Name,Song Name"])
def test_apple_music(desk, names):
    log = f"""{names},Event Start Timestamp,Play Duration Milliseconds,\
Media Duration In Milliseconds,Event Type,End Reason Type,Client IP Address
Mara Vey,Tide,2024-03-01T12:00:00.250Z,180000,200000,,NATURAL_END_OF_TRACK,203.0.113.9
Mara Vey,Tide,2024-03-01T12:00:00.250Z,0,200000,PLAY_START,,203.0.113.9
,Intro,2024-03-01T13:00:00Z,1000,200000,PLAY_END,,203.0.113.9
Mara Vey,Tide,2024-03-01T14:00:00Z,-4000,200000,,,203.0.113.9
"""
    [file] = desk.init(desk.write("Apple Music Play Activity.csv", log)).files
    assert titles(desk) == [("me", "Tide", "2024-03-01 12:00:00", "play", 180_000)]
    assert (file.rejected, list(file.left_out.values())) == (0, [1, 1, 1])
    assert [track["duration_ms"] for track in desk.catalogue().values()] == [200_000]


@pytest.mark.parametrize(("clock", "hour"), [("UTC", 12), ("UNKNOWN", 11)])
def test_scrobbler_log(desk, clock, hour):
    log = (
        f"#AUDIOSCROBBLER/1.1\n#TZ/{clock}\n#CLIENT/Player 1\n"
        f"#1 Fans\tShore\tTide\t1\t200\tL\t{NOON}\t\n"
        f"Mara Vey\t\tReef\t\t90\tS\t{NOON + 200}\n"
    )
    desk.write("player/.scrobbler.log", log)
    desk.init("player", timezone="Europe/Berlin")
    assert titles(desk) == [
        ("me", "Reef", f"2024-03-01 {hour}:03:20", "skip", None),
        ("me", "Tide", f"2024-03-01 {hour}:00:00", "play", None),
    ]


def test_movielens_folder(desk):
    desk.write("ml/ratings.csv", f"userId,movieId,rating,timestamp\n1,10,4.5,{NOON}\n")
    desk.write("ml/tags.csv", f"userId,movieId,tag,timestamp\n2,10,Slow burn,{NOON}\n")
    movies = 'movieId,title,genres\n10,"Tide, The",Drama|War\n11,Reef,(no genres listed)\n'
    desk.write("ml/movies.csv", movies)
    desk.init("ml", catalogue={"tracks": "ml/movies.csv", "tags": "ml/tags.csv"})
    assert desk.events() == [("1", "10", "2024-03-01 12:00:00", "rate", None, 4.5)]
    assert [t["tags"] for t in desk.catalogue().values()] == [["drama", "slow burn", "war"], []]


def test_a_service_log_with_its_own_names(desk):
    rows = [
        {"who": {"id": 7}, "what": "007", "at": NOON * 1000, "did": "thumbs up"},
        {"who": {"id": 7}, "what": "007", "at": NOON * 1000, "did": "ad"},
    ]
    packed = pa.compress("\n".join(map(json.dumps, rows)).encode(), "zstd", asbytes=True)
    desk.write("logs/2024/a.jsonl.zst", packed)
    desk.init(
        "logs/**/*.zst",
        columns={"user_id": "who.id", "track_id": "what", "timestamp": "at", "event": "did"},
        event_names={"thumbs up": "like", "ad": "ignore"},
    )
    assert desk.events() == [("7", "007", "2024-03-01 12:00:00", "like", None, None)]


def test_a_hive_folder_keeps_the_column_in_its_path(desk):
    row = pl.DataFrame({"user_id": [7.0], "track_id": ["t"], "timestamp": [NOON]})
    desk.write("log/event=like/part-0.parquet", row)
    desk.init("log")
    assert desk.events() == [("7", "t", "2024-03-01 12:00:00", "like", None, None)]


def test_overlapping_exports_count_each_play_once(desk):
    long = [
        extended("03-01T00:02:50", 200_000),  # began in February
        extended("03-01T12:03:20", 200_000),
        extended("03-01T12:06:40", 200_000),
        extended("03-01T12:06:45", 3000, reason_end="fwdbtn"),
    ]
    brief = [
        short("03-01 00:02", 200_000),
        short("03-01 12:03", 200_000),
        short("03-01 12:06", 200_000),
        short("03-01 12:06", 3000),
        short("03-01 12:07", 4000),
        short("03-05 09:00", 60_000, "TIDE"),
    ]
    desk.init(
        desk.write("new.zip", {"endsong_0.json": long}),
        desk.write("old.zip", {"StreamingHistory0.json": brief}),
        desk.write("lastfm.csv", scrobbles((NOON - 43_190, "Tide"), (NOON + 2, "Tide"))),
    )
    assert {event[:2] for event in desk.events()} == {("me", "spotify:track:1")}
    assert [event[2:5] for event in desk.events()] == [
        ("2024-02-29 23:59:30", "complete", 200_000),
        ("2024-03-01 12:00:00", "complete", 200_000),
        ("2024-03-01 12:03:20", "complete", 200_000),
        ("2024-03-01 12:06:42", "play", 3000),
        ("2024-03-01 12:06:56", "play", 4000),
        ("2024-03-05 08:59:00", "play", 60_000),
    ]


def test_a_household_is_several_people(desk):
    days = range(1, 6)
    for name, hour, title in (("ana", 10, "Tide"), ("ben", 11, "Reef")):
        plays = [extended(f"03-0{day}T{hour}:00:30", 9000, title, title) for day in days]
        desk.write(f"home/{name}.zip", {"endsong_0.json": plays})
    again = [short(f"03-0{day} 11:00", 9000, "Reef") for day in days]
    desk.write("home/more/StreamingHistory0.json", again)
    desk.init("home")
    assert [e[:2] for e in desk.events()] == [("ana", "Tide")] * 5 + [("ben", "Reef")] * 5
    assert 'Taken as the history of one person, "ana": ana.zip.' in remarks(desk.settings.events)
    desk.init("home", user="us")
    assert {event[0] for event in desk.events()} == {"us"}


@pytest.mark.parametrize(
    ("lag", "title", "people"), [(90, "Tide", 1), (91, "Tide", 2), (0, "Reef", 2)]
)
def test_exports_share_a_play_of_one_song_within_90_seconds(desk, lag, title, people):
    times = range(NOON, NOON + 1000, 200)
    desk.write("home/a.csv", scrobbles(*((time, "Tide") for time in times)))
    desk.write("home/b.csv", scrobbles(*((time + lag, title) for time in times)))
    desk.init("home")
    assert len({event[0] for event in desk.events()}) == people


def test_exports_of_different_years_are_one_person(desk):
    desk.write("mine/a.csv", scrobbles((NOON, "Tide")))
    desk.write("mine/b.csv", scrobbles((NOON - 300 * 86400, "Reef")))
    assert desk.init("mine").summary(desk.compute) == (2, 1, 2, {"play": 2})
    desk.write("mine/c.csv", scrobbles((NOON + 86400, "Tide")))
    assert desk.read().summary(desk.compute) == (3, 1, 2, {"play": 3})


def test_names_find_their_id_in_the_catalogue(desk):
    desk.write("tracks.csv", "track_id,title,artist\nt1,Don't Go,Mara Vey\n")
    desk.write("s.csv", scrobbles((NOON, "Don’t go")))
    desk.init("s.csv", catalogue={"tracks": "tracks.csv"})
    assert [event[1] for event in desk.events()] == list(desk.catalogue()) == ["t1"]
    desk.write("tracks.csv", "track_id,title,artist\nt22,Don't Go,Mara Vey\n")
    assert pending(desk.settings, desk.root, desk.cache) == [str(desk.root / "tracks.csv")]
    assert not desk.read().files[0].fresh and desk.events()[0][1] == "t22"


def test_two_recordings_with_one_name_stay_two(desk):
    plays = [extended("03-01T12:00:00", 1, uri="single"), extended("03-02T12:00:00", 1, uri="lp")]
    desk.init(desk.write("endsong_0.json", plays))
    assert list(desk.catalogue()) == ["lp", "single"]


@pytest.mark.parametrize(
    ("log", "rows", "users"),
    [("lastfm-2009/listens.tsv.gz", 239_308, 88), ("movielens-small/ratings.csv", 100_836, 610)],
)
def test_real_logs_are_read_whole(desk, real_data, log, rows, users):
    assert desk.init(str(real_data / log)).summary(desk.compute)[:2] == (rows, users)
