"""Three genres, a few facts, and names that would do harm as markup."""

import json

import polars as pl

from itemrec_assets.knowledge.build import build_graph
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_assets.serving.versions import MANIFEST
from itemrec_tests.serving.by_hand import SCHEMA, genres, track

SCRIPT, IMAGE = "<script>alert(1)</script>", '"><img src=x onerror=alert(2)>'
ODD_ID = "a/b?c=d&e#f %20+"
ROWS = [
    *genres(),
    track(ODD_ID, 200, title=SCRIPT, artist=IMAGE, album=SCRIPT, tags=[IMAGE], listeners=99),
    track("hits", 201, artist="Ann", album="Greatest Hits"),
    track("other hits", 202, artist="Bo", album="Greatest Hits"),
    track("duet", 203, artist="Bo & Ann", creators=["Bo", "Ann"]),
    track("bare", 204, title=None, artist=None),
    track("also bare", 205, title=None, artist=None),
]
NUMBERS = {row["track_id"]: number for number, row in enumerate(ROWS)}
ENTITIES = """id,name,kind,description,began,ended
r0,Rock Band 0,group,Pioneers of the foghorn solo.,1988,
r2,Rock Band 2,group,,1990,
ada,Ada Vell,person,,1960,2012
"""
EDGES = """subject,relation,object
ada,member_of,r0
ada,member_of,r2
"""


def graph_of(folder):
    catalogue = pl.DataFrame([{name: row.get(name) for name in SCHEMA} for row in ROWS], SCHEMA)
    catalogue.write_parquet(folder / "catalogue.parquet")
    (folder / "entities.csv").write_text(ENTITIES)
    (folder / "edges.csv").write_text(EDGES)
    settings = KnowledgeSettings(paths=("*.csv",))
    build_graph(folder / "catalogue.parquet", settings, folder, folder / "graph", Compute(1, 10**9))
    return folder / "graph"


def add_figures(version):
    """Those of two splits, on which `served` halves the MPR of `impl`."""
    mprs = {"impl": 0.4, "served": 0.2}
    models = {
        name: {"mpr": mpr, "mpr_by_bin": {5: mpr + 0.05, 10: mpr - 0.05}, "intervals": {}}
        for name, mpr in mprs.items()
    }
    split = {"split": "2024-03-01", "pairs": {"all": 90}, "bins": {5: 4, 10: 4}, "models": models}
    trend = [
        {"split": cutoff, "model": name, "mpr": mpr, "recall_all": None}
        for cutoff in ("2024-02-01", "2024-03-01")
        for name, mpr in mprs.items()
    ]
    figures = {"synthetic": True, "comparison": split, "trend": trend}
    file = version / MANIFEST
    file.write_text(json.dumps(json.loads(file.read_text()) | figures))
