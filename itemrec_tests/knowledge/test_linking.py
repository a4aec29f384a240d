import polars as pl
import pytest

from itemrec_assets.demo.catalogue import make_catalogue
from itemrec_assets.demo.graph import make_graph
from itemrec_assets.knowledge.facts import track_facts
from itemrec_assets.project.errors import ItemrecError
from itemrec_tests.knowledge.facts_by_hand import MUSICBRAINZ, build, entity, pairs

HARBOUR = """
:H a :Band ; :name "Harbour (band)" ; :member :Ada_Vell, :Bo ;
    :description "Harbour was an American rock band formed in Olympia in 1987." .
:Salt a :Album ; :name "Salt (Harbour album)" ; :artist :H ; :track :Tide ; :producer :Cy .
:Tide a :Song ; :name "Low Tide (Harbour song)" ; :writer :Bo .
"""
TWO = MUSICBRAINZ + "m1,Harbour,Group,US,1987,,,\nm2,Harbour,Group,GB,1967,,London,\n"


def with_musicbrainz(folder, row, **options):
    return build(folder, {"a.ttl": HARBOUR, "mb.csv": MUSICBRAINZ + row}, **options)[0]


def test_a_song_links_to_each_version_by_its_artist_and_to_no_other(tmp_path):
    graph, _ = build(tmp_path, {"a.ttl": HARBOUR})
    assert {track for _, track in pairs(graph, "wrote")} == {"track:t1", "track:t2"}
    assert pairs(graph, "produced") == {("http://example.org/Cy", "album:harbour/salt")}
    assert graph.unsettled.is_empty()


def test_sources_that_agree_become_one_entity(tmp_path):
    harbour = entity(
        with_musicbrainz(tmp_path, "m1,HARBOUR,Group,CA,1988,1994,,\n"), "artist:harbour"
    )
    assert (harbour["name"], harbour["ended"]) == ("Harbour", "1994")
    assert harbour["sources"] == "catalogue, a.ttl, mb.csv"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("m1,Harbour,Group,US,1967,,London,\n", "began in 1987 and the other in 1967"),
        ("m1,Harbour,Person,,,,London,\n", "a group and the other a person"),
        ("m1,Harbour,,JP,,,London,\n", "from US and the other from JP"),
    ],
)
def test_a_namesake_lends_no_facts_and_is_reported(tmp_path, row, reason):
    graph = with_musicbrainz(tmp_path, row)
    assert entity(graph, "artist:harbour")["sources"] == "catalogue, a.ttl"
    assert pairs(graph, "comes_from") == {("m1", "place:london")}
    [(name, _, problem, candidates, listed)] = graph.unsettled.rows()
    assert (name, listed) == ("Harbour", True)
    assert reason in problem
    assert "m1" in candidates


def test_a_name_that_fits_two_is_not_guessed(tmp_path):
    graph, counts = build(tmp_path, {"mb.csv": TWO})
    assert entity(graph, "artist:harbour")["sources"] == "catalogue"
    assert graph.unsettled["candidates"].to_list() == [["m1", "m2"]]
    assert counts["names unsettled"] == 1


def test_dates_pick_one_of_two_namesakes(tmp_path):
    graph, _ = build(tmp_path, {"a.ttl": HARBOUR, "mb.csv": TWO})
    assert entity(graph, "artist:harbour")["country"] == "US"


def test_a_band_formed_after_the_catalogues_tracks_is_another(tmp_path):
    graph, _ = build(tmp_path, {"mb.csv": MUSICBRAINZ + "m1,Harbour,Group,PL,2010,,,\n"})
    assert entity(graph, "artist:harbour")["began"] is None
    assert "the catalogue disagrees" in graph.unsettled["problem"][0]


@pytest.mark.parametrize(
    ("settle", "began"), [({"m2": "harbour"}, "1967"), ({"m2": ""}, "1987"), ({"m1": "m2"}, "1987")]
)
def test_the_user_settles_a_name(tmp_path, settle, began):
    graph, _ = build(tmp_path, {"mb.csv": TWO}, settle=settle)
    assert entity(graph, "artist:harbour")["began"] == began
    assert graph.unsettled.is_empty()


def test_the_users_word_outweighs_the_evidence(tmp_path):
    graph = with_musicbrainz(tmp_path, "m1,Harbour,Group,GB,1967,,,\n", settle={"m1": "Harbour"})
    assert entity(graph, "artist:harbour")["sources"] == "catalogue, mb.csv"


@pytest.mark.parametrize("settle", [{"m9": "Harbour"}, {"m1": "Harbor"}])
def test_a_settlement_that_names_nothing_is_refused(tmp_path, settle):
    with pytest.raises(ItemrecError, match=r"knowledge\.settle"):
        build(tmp_path, {"mb.csv": TWO}, settle=settle)


def test_ids_link_whatever_the_names(tmp_path):
    mbid = "0" * 8 + "-0000" * 3 + "-" + "0" * 12
    files = {
        "a.ttl": f":Harbour a :Band ; owl:sameAs <https://musicbrainz.org/artist/{mbid}> .",
        "mb.csv": f"{MUSICBRAINZ}{mbid},Port,Group,,1980,,,\n",
        "songs.csv": "id,name,kind,track_id,writer\ns,Working title,song,t3,Bo\n",
        "edges.csv": "subject,relation,object\nt4,genre,Folk\n",
    }
    graph, _ = build(tmp_path, files)
    assert entity(graph, "artist:harbour")["began"] == "1980"
    assert {track for _, track in pairs(graph, "wrote")} == {"track:t3"}
    assert pairs(graph, "has_genre") == {("track:t4", "genre:folk")}


def test_a_title_without_an_artist_links_only_if_it_is_one_artists(tmp_path):
    edges = "subject,relation,object\nBo,wrote,Low Tide\nBo,wrote,Gulls\nBo,member of,Moths\n"
    graph, _ = build(tmp_path, {"e.csv": edges})
    assert pairs(graph, "wrote") == {("Bo", "Low Tide"), ("Bo", "track:t3")}
    assert graph.unsettled["name"].to_list() == ["Low Tide"]
    assert pairs(graph, "member_of") == {("Bo", "artist:themoths")}


def test_features_are_the_facts_that_are_shared(tmp_path):
    build(tmp_path, {"a.ttl": HARBOUR})
    ada, bo = "member:artist:adavell", "writer:http://example.org/Bo"
    cy = "producer:http://example.org/Cy"
    assert dict(track_facts(tmp_path / "graph").rows()) == {
        "t1": [ada, cy, bo],
        "t2": [ada, cy, bo],
        "t3": [ada, cy],
        "t5": [ada],
    }


def test_the_demos_graph_fits_its_catalogue(tmp_path):
    catalogue = make_catalogue(400)
    entities, edges = make_graph(catalogue)
    tracks = catalogue.select("track_id", "title", "main_artist", "album").rows()
    files = {"entities.csv": entities.write_csv(), "edges.csv": edges.write_csv()}
    graph, counts = build(tmp_path, files, tracks, released=pl.lit(None, pl.Date))
    own = catalogue.filter(~pl.col("podcast"), ~pl.col("compilation"))
    assert counts["catalogue artists with facts"] == own["main_artist"].n_unique()
    assert counts["catalogue albums with facts"] == own["album"].n_unique()
    assert graph.unsettled.is_empty()
    assert make_graph(catalogue)[1].equals(edges)
