"""A split whose catalogue counts as huge."""

import shutil

import numpy as np
from polars.testing import assert_frame_equal

from itemrec_assets.models.ranking import on_demand
from itemrec_tests.projects import exported, itemrec, itemrec_json

SPLIT = ("--split", "2024-03-01")


def test_its_report_and_its_exported_lists_are_the_same(project, monkeypatch):
    def results():
        report = itemrec_json("-C", project, "report")
        return report["models"]["served"], exported(project, "neighbours", *SPLIT)

    figures, lists = results()
    monkeypatch.setattr(on_demand, "MOST_RANKED_AHEAD", 0)
    shutil.rmtree(project / "warehouse/served")
    itemrec("-C", project, "run", *SPLIT)
    with np.load(project / "warehouse/served/2024-03-01/ranked.npz") as stored:
        assert 100 < len(next(iter(stored.values()))) < lists["track_id"].n_unique()
    on_request = results()
    assert on_request[0] == figures
    assert_frame_equal(on_request[1], lists)
