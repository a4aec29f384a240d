from pathlib import Path

import duckdb
import polars as pl
import pytest

from itemrec_assets.features.audio.extraction import CONTENT
from itemrec_assets.features.audio.matching import with_audio_files
from itemrec_assets.project.tables import CATALOGUE

TRACKS = [
    ("5", "Halo", "Beyoncé"),
    ("123", "Halo", "Depeche Mode"),
    ("t0042", "Help! - Remastered 2009", "The Beatles"),
    ("spotify:track:4uLU6hMCjMI75M1A2tKUQC", None, None),
    ("first", "Intro", "Band"),
    ("second", "Intro", "Band"),
]
ALBUMS = {"first": "One", "second": "Two"}


def matched(*files):
    columns = ", ".join(f"NULL::{column.type} AS {column.name}" for column in CATALOGUE)
    rows = [
        {"track_id": i, "title": t, "artist": a, "creators": [a] if a else [], "tags": []}
        for i, t, a in TRACKS
    ]
    rows = [row | {"album": ALBUMS.get(row["track_id"])} for row in rows]
    catalogue = pl.DataFrame(rows, duckdb.sql(f"SELECT {columns}").pl().schema)
    files = [{"digest": file["file"], "sound": [1.0]} | file for file in files]
    table = pl.DataFrame(files, {"file": pl.String, **CONTENT})
    tracks, counts = with_audio_files(catalogue, table, Path("/music"))
    return {row["track_id"]: row for row in tracks.drop_nulls("audio_file").to_dicts()}, counts


@pytest.mark.parametrize(
    ("file", "track"),
    [
        ({"file": "5.mp3"}, "5"),
        ({"file": "000/000123.mp3"}, "123"),
        ({"file": "Help [t0042].ogg"}, "t0042"),
        ({"file": "4uLU6hMCjMI75M1A2tKUQC.flac"}, "spotify:track:4uLU6hMCjMI75M1A2tKUQC"),
        ({"file": "a.mp3", "title": "HALO", "artist": "Beyonce feat. Someone"}, "5"),
        ({"file": "a.mp3", "title": "Help!", "artist": "The Beatles"}, "t0042"),
        ({"file": "07 - Depeche Mode - Halo.wav"}, "123"),
        ({"file": "5.mp3", "title": "Halo", "artist": "Depeche Mode"}, "123"),
        ({"file": "5.mp3", "title": "Other", "artist": "Someone"}, "5.mp3"),
        ({"file": "t0042.mp3", "title": "Track 1", "artist": "Unknown"}, "t0042"),
        ({"file": "Symphony 5.mp3"}, "Symphony 5.mp3"),
        ({"file": "a.mp3", "title": "Halo", "artist": "Texas"}, "a.mp3"),
        ({"file": "Halo.mp3"}, "Halo.mp3"),
    ],
)
def test_a_file_finds_its_track_or_is_a_new_one(file, track):
    tracks, _ = matched(file)
    assert list(tracks) == [track]
    assert tracks[track]["audio_file"] == f"/music/{file['file']}"


@pytest.mark.parametrize("album", [None, "One", "Best Of"])
def test_the_album_tells_an_artists_namesakes_apart(album):
    intro = {"title": "Intro", "artist": "Band"}
    two, other = {"file": "a.mp3", "album": "TWO"}, {"file": "b.mp3", "album": album}
    tracks, _ = matched(intro | two, intro | other)
    files = {track: row["audio_file"] for track, row in tracks.items()}
    assert files == {"first": "/music/b.mp3", "second": "/music/a.mp3"}


def test_track_numbers_are_not_ids():
    assert set(matched({"file": "a/5.mp3"}, {"file": "b/5.mp3"})[0]) == {"a/5.mp3", "b/5.mp3"}


def test_a_copy_is_counted_and_another_version_is_a_new_track():
    halo = {"title": "Halo", "artist": "Beyoncé"}
    tracks, counts = matched(
        {"file": "a.mp3", **halo, "title": "Halo (Live)"},
        {"file": "b.flac", **halo},
        {"file": "b.mp3", **halo},
        {"file": "c.wav", "digest": "same"},
        {"file": "d.wav", "digest": "same"},
        {"file": "e.wav", "fault": "is silent"},
    )
    assert set(tracks) == {"5", "a.mp3", "c.wav"}
    assert tracks["5"]["audio_file"] == "/music/b.flac"
    assert (counts["new tracks"], counts["further copies"]) == (2, 2)


def test_tags_fill_gaps_and_overrule_nothing():
    tracks, _ = matched(
        {"file": "t0042.mp3", "title": "x", "artist": "y", "album": "Help!", "tags": ["rock"]},
        {"file": "new.mp3", "artist": "A feat. B", "year": 1999},
    )
    old, new = tracks["t0042"], tracks["new.mp3"]
    assert (old["creators"], old["album"], old["tags"]) == (["The Beatles"], "Help!", ["rock"])
    assert (new["title"], new["creators"], new["release_date"].year) == ("new", ["A", "B"], 1999)
    assert (new["listed"], new["podcast"], new["tags"]) == (True, False, [])
