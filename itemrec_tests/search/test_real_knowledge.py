"""The playlists with DBpedia and MusicBrainz, cut to the artists with the most tracks."""

import numpy as np
import polars as pl
import pytest

from itemrec_assets.knowledge.build import build_graph
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.release import write_version
from itemrec_assets.serving.versions import Published
from itemrec_tests.serving.by_hand import SCHEMA


@pytest.fixture(scope="module")
def real(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    tracks = pl.read_parquet(real_data / "playlists/tracks.parquet")
    tracks = tracks.filter(
        pl.len().over("artist") >= 40, pl.int_range(pl.len()).over("artist") < 30
    )
    tracks = tracks.with_columns(
        creators=pl.concat_list("artist"),
        tags=pl.lit([], pl.List(pl.String)),
        listeners=pl.lit(1, pl.Int32),
    )
    tracks = pl.concat([pl.DataFrame(schema=SCHEMA), tracks], how="diagonal")
    tracks.write_parquet(folder / "catalogue.parquet")
    settings = KnowledgeSettings(paths=(str(real_data / "knowledge"),))
    build_graph(folder / "catalogue.parquet", settings, folder, folder / "graph", Compute(1, 10**9))
    vectors = np.random.default_rng(0).standard_normal((len(tracks), 2), np.float32)
    lists = np.full((len(tracks), 1), -1, np.int32), np.zeros((len(tracks), 1), np.float32)
    published = Published(folder / "published")
    published.switch(write_version(published, tracks, vectors, lists, {}, graph=folder / "graph"))
    return Recommender.open(folder)


@pytest.mark.parametrize(("year", "band"), [(2001, "The Beatles"), (1994, "Nirvana")])
def test_a_member_died(real, year, band):
    assert band in {hit.artist for hit in real.playlist(member_died=year)}


def test_pink_floyd_has_its_members(real):
    panel = real.about("Pink Floyd")
    surnames = {name.split()[-1] for name in panel.members}
    assert surnames == {"Barrett", "Gilmour", "Mason", "Waters", "Wright"}
    assert panel.origin[0] == "London"


def test_nirvana_is_not_the_london_band(real):
    panel = real.about("Nirvana")
    assert "Kurt Cobain" in panel.members
    assert (panel.origin, panel.began) == ([], None)
    assert [real.about(id).origin[0] for id in panel.namesakes] == ["London"]
    assert "Nirvana" in {doubt.name for doubt in real.unsettled()}
