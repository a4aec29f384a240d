import math
from datetime import date

import polars as pl
import pytest

from itemrec_assets.ingest.catalogue import catalogue_version
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.tables import CATALOGUE


@pytest.fixture
def catalogue(desk):
    def read(features=(), **tables):
        names = {
            role: desk.write(f"{role}.{'csv' if isinstance(table, str) else 'parquet'}", table)
            for role, table in tables.items()
        }
        log = "user_id,track_id,timestamp\nu,007,2024-01-05\nu,new,2024-01-05\n"
        desk.init(desk.write("log.csv", log), catalogue={**names, "features": features})
        return desk.catalogue()

    return read


@pytest.mark.parametrize(
    "tracks",
    [
        "track_id,title,artist,duration_ms,release_date,bpm,mood,label_id\n"
        '007,"Tide, Part 1",Mara Vey,225000,1999-12-31,99.5,calm|dark,4\n8,Reef,,,2001,,,\n',
        "\ufeffOur tracks\r\n\r\nID;Name;Artist Name;Duration (ms);Released;BPM;Mood;Label ID\r\n"
        "8;Reef;;n/a;2001;n/a;;\r\n;;;;;;;\r\n"
        "007;Tide, Part 1;Mara Vey;3:45;31/12/1999;99,5;calm|dark;4",
    ],
)
def test_listed_and_heard_tracks(catalogue, tracks):
    found = catalogue(tracks=tracks, features=("bpm", "mood", "label_id"))
    assert list(found) == ["007", "8", "new"]
    assert list(found["007"])[:-3] == [column.name for column in CATALOGUE]
    assert list(found["007"].values()) == [
        *("007", "Tide, Part 1", "Mara Vey", ["Mara Vey"], None, 225_000, date(1999, 12, 31)),
        *(False, [], None, True, 99.5, ["calm", "dark"], ["4"]),
    ]
    assert (found["8"]["release_date"], found["8"]["feature_bpm"]) == (date(2001, 1, 1), None)
    assert (found["new"]["listed"], found["new"]["creators"]) == (False, [])


def test_credits_split_only_where_it_is_safe(catalogue):
    whole = [
        "AC/DC",
        "Earth, Wind & Fire",
        "Simon & Garfunkel",
        "Little Feat",
        "[unknown]",
        "A &amp; B",
    ]
    split = ["Ada feat. Bo", "Ada; Bo; Ada", "Ada (ft. Bo)", "['Ada', 'Bo']", '["Ada","Bo"]']
    ids = [f"t{at:02}" for at in range(len(whole + split))]
    found = catalogue(tracks=pl.DataFrame({"track_id": ids, "artist": whole + split}))
    assert [found[id]["creators"] for id in ids] == [[w] for w in whole] + [["Ada", "Bo"]] * 5


def test_a_list_column_of_artists(catalogue):
    found = catalogue(tracks=pl.DataFrame({"track_id": ["007"], "artists": [["Zoë, Jr.", "Bo"]]}))
    assert (found["007"]["artist"], found["007"]["creators"]) == (
        "Zoë, Jr.; Bo",
        ["Zoë, Jr.", "Bo"],
    )


def test_repeated_tracks_merge_whatever_their_order(desk, catalogue):
    rows = ["007,Tide,\n", "007,Tides,Shore\n"]
    one, other = (
        catalogue(tracks="track_id,title,album\n" + "".join(r)) for r in (rows, rows[::-1])
    )
    assert one == other and (one["007"]["title"], one["007"]["album"]) == ("Tide", "Shore")
    assert desk.counts["listed more than once"] == 1


@pytest.mark.parametrize(
    "tags",
    [
        "track_id,tag\n007,Rock\n007,dream pop\n007,rock\nother,jazz\n",
        "track_id,tag,weight\n007,rock,0.5\n007,dream pop,100\n007,jazz,0\n",
        'track_id,tags\n007,"rock, dream pop"\n',
        "track_id,tag1,tag2,tag3\n007,rock,dream pop,\n",
        "track_id,Rock,Jazz,Dream Pop\n007,1,0,0.7\n",
        pl.DataFrame({"track_id": ["007"], "tags": [["rock", "dream pop"]]}),
    ],
)
def test_shapes_of_a_tag_file(catalogue, tags):
    assert [t["tags"] for t in catalogue(tags=tags).values()] == [["dream pop", "rock"], []]


@pytest.mark.parametrize(
    "table",
    [
        ",track_id,energy,mode,tempo,type\n0,007,0.5,,120.25,audio\n1,x,1,1,1,audio\n",
        "Tempo;Mode;Energy;Track ID\n120,25;n/a;0,5;007\n1;1;1;x\n",
        pl.DataFrame({"track_id": ["007"], "vector": [[0.5, None, 120.25]]}),
    ],
)
def test_descriptors(catalogue, table):
    found = catalogue(audio_features=table)
    energy, mode, tempo = found["007"]["descriptors"]
    assert (energy, math.isnan(mode), tempo, found["new"]["descriptors"]) == (
        0.5,
        True,
        120.25,
        None,
    )


def test_an_unreadable_value_is_reported_and_its_track_kept(desk, catalogue):
    rows = "".join(f"t{n},2001\n" for n in range(9))
    assert catalogue(tracks=f"track_id,release_date\n{rows}007,spring\n")["007"]["listed"]
    assert [(r.line, r.reason) for r in desk.sources.rejects()] == [
        (11, "a release date that cannot be read")
    ]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"tracks": "code,title\n1,Tide\n"}, "catalogue.columns.track_id"),
        ({"tracks": "track_id,release_date\n1,01/02/2003\n"}, "catalogue.date_order"),
        ({"tracks": "track_id\n1\n", "features": ("bpm",)}, "catalogue.features"),
        ({"tracks": "track_id,title\n1,Tide, Part 1\n"}, "Line 2 .* more fields"),
        ({"audio_features": "track_id;tempo\n1;120,250\n"}, "catalogue.decimal"),
        ({"audio_features": "track_id,mood\n1,calm\n"}, "no column of numbers"),
    ],
)
def test_refusals(catalogue, tables, message):
    with pytest.raises(ItemrecError, match=message):
        catalogue(**tables)


def test_the_version_follows_the_files(desk, catalogue):
    catalogue(tags="track_id,tag\n007,rock\n")
    before = catalogue_version(desk.sources, desk.settings, desk.root)
    assert catalogue_version(desk.read(), desk.settings, desk.root) == before
    desk.write("tags.csv", "track_id,tag\n007,jazz\n007,rock\n")
    assert catalogue_version(desk.read(), desk.settings, desk.root) != before


def test_init_names_the_columns_that_it_does_not_use(desk, caplog):
    row = '{"who": {"id": "u"}, "track_id": "1", "date": "2024-01-05", "verb": "skip"}\n'
    tracks = desk.write("tracks.csv", "Track ID,Title,Duration,BPM\n1,Tide,3:45,99\n")
    with caplog.at_level("INFO"):
        desk.init(
            desk.write("log.jsonl", row),
            catalogue={"tracks": tracks, "features": ("bpm",)},
            columns={"user_id": "who.id"},
        )
    said = [message for message in caplog.messages if "not used" in message]
    assert [message.rpartition(": ")[2] for message in said] == ["'verb'", "'Duration'"]
