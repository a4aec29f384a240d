"""What a real run stores for the page."""

from collections import Counter

import numpy as np
import polars as pl

from itemrec_assets.project.directions import unit
from itemrec_assets.serving.explore.rivals import rival_lists
from itemrec_assets.serving.recommender import Recommender
from itemrec_tests.projects import add_later_events, exported, itemrec


def places_of(root):
    stored = Recommender.open(root).model().exhibits.map
    return dict(zip(stored.ids.take(np.arange(len(stored.tracks))), stored.places, strict=True))


def test_a_refresh_leaves_the_map_as_it_was(project):
    before = places_of(project)
    add_later_events(project)
    itemrec("-C", project, "run", "--skip-gate")
    assert Recommender.open(project).model().version == "v0002"
    assert before and before.items() <= places_of(project).items()


def test_a_rival_scores_as_the_splits_model_does(project):
    model = Recommender.open(project).model()
    table = exported(project, "vectors", "--split", "2024-03-01", "--model", "impl")
    vectors = dict(zip(table["track_id"], unit(np.array(table["vector"].to_list())), strict=True))
    seed = int(model.exhibits.rivals["impl"].tracks[0])
    lists, direction = rival_lists(model, seed, 5), vectors[model.catalogue.describe(seed).track_id]
    assert list(lists) == ["svd", "impl", "item", "itemc"] and len(lists["impl"]) == 5
    for hit in lists["impl"]:
        assert abs(hit.score - vectors[hit.track_id] @ direction) < 0.01


def test_heard_together_is_a_count_of_listeners(finished):
    model = Recommender.open(finished).model()
    listens = pl.read_parquet(finished / "warehouse/all_positives/all/listens-*.parquet")
    counts = Counter(
        (min(track, other), max(track, other))
        for tracks in listens.group_by("listener").agg("track")["track"].to_list()
        for place, track in enumerate(tracks)
        for other in tracks[place + 1 : place + 6]
    )
    assert max(counts.values()) > 2
    for pair, count in list(counts.items())[::20]:
        assert model.exhibits.together.count(*pair) == (count if count > 1 else 0)
