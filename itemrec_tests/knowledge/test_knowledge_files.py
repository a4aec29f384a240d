import gzip
import io
import json
import os

import polars as pl
import pytest

from itemrec_assets.knowledge.dates import partial_date
from itemrec_assets.knowledge.sources import graph_inputs_version, read_statements
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_tests.knowledge.facts_by_hand import MUSICBRAINZ, PREFIXES, build, entity, pairs

ADA_IN_HARBOUR = {("artist:adavell", "artist:harbour")}
TURTLE = ':H a :Band ; :name "Harbour (band)" ; :member :Ada_Vell .'
ENTITIES = "id,name,kind,died\nh,Harbour,band,\na,Ada Vell,person,2012-03\n"


def parquet(**columns):
    content = io.BytesIO()
    pl.DataFrame(columns).write_parquet(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1967", "1967"),
        ("1957-3", "1957-03"),
        ("????-11-23", "????-11-23"),
        ("1994-00-00", "1994"),
        ("+1994-04-05T00:00:00Z", "1994-04-05"),
        ("1994/4/5", "1994-04-05"),
        ("5 April 1994", "1994-04-05"),
        ("Apr 1994", "1994-04"),
        ("04/05/1994", None),
        ("1994-02-30", None),
        ("soon", None),
    ],
)
def test_a_date_stays_as_partial_as_it_was(text, expected):
    assert partial_date(text) == expected


def test_the_catalogue_alone_is_a_graph(tmp_path):
    graph, counts = build(tmp_path, {})
    assert (counts["track entities"], counts["artist entities"], counts["album entities"]) == (
        5,
        3,
        2,
    )
    assert ("artist:themoths", "track:t4") in pairs(graph, "performed")
    assert ("track:t3", "album:harbour/salt") in pairs(graph, "track_of")
    assert entity(graph, "track:t1")["began"] == "1995"


@pytest.mark.parametrize(
    "files",
    [
        {"a.ttl": TURTLE},
        {"a.ttl.gz": gzip.compress(("\ufeff" + PREFIXES + TURTLE).encode())},
        {"a.nt": "<http://x.org/Ada_Vell> <http://schema.org/memberOf> <http://x.org/Harbour> ."},
        {"a.ttl": '[ rdfs:label "Ada Vell" ] :memberOf [ rdfs:label "Hafen"@de, "Harbour"@en ] .'},
        {"e.csv": ENTITIES, "r.csv": "subject,relation,object\na,member of,h\n"},
        {"r.csv": "source,type,target\nh,hasMember,a\n", "e.csv": ENTITIES},
        {"r.csv": "Bands\r\n\r\nSubject;Relation;Object\r\nAda Vell;member_of;HARBOUR\r\n;;\r\n"},
        {"e.csv": "name,kind,members\nHarbour,band,Ada Vell\n"},
        {
            "e.parquet": parquet(id=[1, 2], name=["Harbour", "Ada Vell"], died=[None, 2012.0]),
            "r.parquet": parquet(subject=[2], relation=["member_of"], object=[1]),
        },
    ],
)
def test_every_format_gives_the_same_edge(tmp_path, files):
    graph, _ = build(tmp_path, files)
    assert pairs(graph, "member_of") == ADA_IN_HARBOUR
    assert entity(graph, "artist:harbour")["kind"] == "group"


def test_musicbrainz_as_a_table(tmp_path):
    rows = "m1,Harbour,Group,NO,1987-03,,Bodø,Norway\nm2,Ada Vell,,,????-11-23,2012,,\n"
    graph, _ = build(tmp_path, {"mb.csv": (MUSICBRAINZ + rows).encode("cp1252")}, encoding="cp1252")
    assert entity(graph, "artist:harbour")["began"] == "1987-03"
    assert entity(graph, "artist:adavell")["began"] == "????-11-23"
    assert pairs(graph, "comes_from") == {("artist:harbour", "place:bodo")}


@pytest.mark.parametrize("indent", [None, 2])
def test_musicbrainz_as_json(tmp_path, indent):
    member = {"type": "member of band", "direction": "backward", "begin": "1987", "end": None}
    band = {
        "id": "m1",
        "name": "Harbour",
        "type": "Group",
        "life-span": {"begin": "1987", "end": None},
        "genres": [{"name": "folk"}],
        "relations": [member | {"artist": {"id": "m2", "name": "Ada Vell"}}],
    }
    graph, _ = build(tmp_path, {"artist.json": json.dumps(band, indent=indent)})
    assert graph.edges.filter(relation="member_of").rows() == [
        ("artist:adavell", "member_of", "artist:harbour", "1987", None)
    ]
    assert pairs(graph, "has_genre") == {("artist:harbour", "genre:folk")}


@pytest.mark.parametrize("dates", ["25/01/1960,04/03/2012", "1/25/1960,3/4/2012"])
def test_one_date_shows_the_order_of_the_others(tmp_path, dates):
    graph, _ = build(tmp_path, {"e.csv": f"name,kind,born,died\nAda Vell,Ｐｅｒｓｏｎ,{dates}\n"})
    ada = entity(graph, "artist:adavell")
    assert (ada["kind"], ada["began"], ada["ended"]) == ("person", "1960-01-25", "2012-03-04")


def test_what_is_not_read_is_counted(tmp_path):
    _, counts = build(tmp_path, {"a.ttl": TURTLE + ' :H :shoeSize 9 ; :formed "long ago" .'})
    assert counts["not read in a.ttl: shoeSize"] == counts["not read in a.ttl: formed"] == 1


def test_the_end_of_a_career_is_not_a_death(tmp_path):
    turtle = ':Ada_Vell a :Person ; :activeYearsEndYear "1999" .'
    graph, _ = build(
        tmp_path, {"a.ttl": turtle + ':Harbour :activeYearsEndYear "1999" ; a :Band .'}
    )
    assert entity(graph, "artist:adavell")["ended"] is None
    assert entity(graph, "artist:harbour")["ended"] == "1999"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.ttl", ":a :b", "not valid Turtle"),
        ("a.ttl.gz", gzip.compress((PREFIXES + TURTLE).encode())[:-20], "cut short"),
        ("a.nt", '<a:a> <a:b> "é" .'.encode("cp1252"), "not UTF-8"),
        ("a.xlsx", "x", "must end in"),
        ("a.json", '{"title": 1}', "MusicBrainz artists"),
        ("a.csv", "", "is empty"),
        ("a.csv", "subject,object\na,b\n", "subject, relation and object"),
        ("a.csv", "subject,relation,object\na,wrote,\n", "has no object"),
        ("a.csv", "id,name\na,b\nc,d,e\nf,g\n", "line 3"),
        ("a.csv", "id,name,died\na,Ada,04/05/1994\n", "reads two ways"),
        ("a.csv", "id,name\n1,Ada\n1,Bo\n", "give one of them another"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, words):
    with pytest.raises(ItemrecError, match=f"{name}.*{words}"):
        build(tmp_path, {name: content})


def test_files_too_large_for_the_memory_are_refused_unread(tmp_path):
    (tmp_path / "a.ttl").write_text("not even Turtle")
    with pytest.raises(ItemrecError, match="memory_gb"):
        read_statements(KnowledgeSettings(paths=("a.ttl",)), tmp_path, Compute(1, 100))


def test_the_version_follows_the_files(tmp_path):
    (tmp_path / "a.ttl").write_text("")
    settings = KnowledgeSettings(paths=("*.ttl",))
    first = graph_inputs_version(settings, tmp_path)
    assert first == graph_inputs_version(settings, tmp_path)
    os.utime(tmp_path / "a.ttl", (0, 0))
    assert first != graph_inputs_version(settings, tmp_path)
