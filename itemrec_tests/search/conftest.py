from datetime import date

import polars as pl
import pytest

from itemrec_assets.knowledge.build import build_graph
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.versions import Published
from itemrec_tests.serving.by_hand import SCHEMA, genres, track, write

NAMED = [
    track("acdc", 5, title="Volt Road", artist="AC/DC"),
    track("chk", 65, title="Dance Hall", artist="!!!"),
    track("pink", 7, title="So Long", artist="P!nk"),
    track("zoe", 9, title="Déjà Été", artist="Zoë Sørensen"),
    track("ru", 11, title="Группа ветра", artist="Окно"),
    track("zh", 13, title="月亮和大海", artist="林小雨"),
    track("ja", 15, title="サクラの道", artist="あおい"),
    track("ko", 17, title="봄날의 노래", artist="하늘"),
    track("syntax", 19, title='title:"a" OR (b*) ~2 [c TO d]', artist="NOT"),
    track("tide", 21, title="Low Tide", artist="The Harbour", album="Low Tide", listeners=2),
    track("tide-r", 21, title="Low Tide - 2011 Remaster", artist="The Harbour", listeners=60),
    track("duet", 23, title="Gulls", artist="Ada Vell & Bo", creators=["Ada Vell", "Bo"]),
    track("calm", 125, title="Sofa", tags=["jazz", "laid back"], release_date=date(1959, 5, 1)),
    track("calm-rock", 2, title="Porch", tags=["rock", "laid back"]),
    track("talk", 90, title="On Lighthouses", artist="The Coast Hour", podcast=True),
    track("bare", 92, title=None, artist=None),
]
ENTITIES = """id,name,kind,description,began,ended
r0,Rock Band 0,group,Pioneers of the foghorn \x1b[31msolo.,1988-03,
f1,Funk Band 1,group,,1990,
ada,Ada Vell,person,,1960,2012-03
ivo,Ivo Marl,person,,????-11-23,1994
x1,Twins,group,,1970,
x2,Twins,group,,2001,
"""
EDGES = """subject,relation,object
ada,member_of,r0
ada,member_of,f1
ivo,member_of,r0
r0,comes_from,Fennholm
Fennholm,part_of,Norland
r0,released_on,Tarn Records
r0,won,The Glass Prize
f1,has_genre,Boogaloo
ivo,produced,jazz-2-1
ivo,produced,jazz-3-1
"""


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Three genres, some awkward names, and a few facts. Do not change it."""
    folder, rows = tmp_path_factory.mktemp("search"), genres() + NAMED
    catalogue = pl.DataFrame([{name: row.get(name) for name in SCHEMA} for row in rows], SCHEMA)
    catalogue.write_parquet(folder / "catalogue.parquet")
    (folder / "entities.csv").write_text(ENTITIES)
    (folder / "edges.csv").write_text(EDGES)
    settings = KnowledgeSettings(paths=("*.csv",))
    build_graph(folder / "catalogue.parquet", settings, folder, folder / "graph", Compute(1, 10**9))
    published = Published(folder / "published")
    published.switch(write(published, rows, graph=folder / "graph"))
    return folder


@pytest.fixture(scope="session")
def music(folder):
    return Recommender.open(folder)
