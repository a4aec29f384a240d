import pytest

from itemrec_assets.defs.interactions import split_of
from itemrec_assets.defs.interactions import test_pairs as pairs_stage
from itemrec_assets.defs.models import similarity_of
from itemrec_assets.defs.stage import Snapshot
from itemrec_assets.evaluation.audio import ranks
from itemrec_assets.evaluation.figures import Seeds
from itemrec_assets.evaluation.ranks import warm_figures
from itemrec_assets.project.layout import Project


def test_warm_seeds_get_the_figures_of_the_main_comparison(finished):
    step = Snapshot(Project.open(finished)).steps(pairs_stage)[-1]
    split, itemx = split_of(step), similarity_of(step, "itemx")
    seeds, warm = Seeds.of(split).warm, split.training.warm
    mpr, recall = ranks(itemx.unit, itemx.unit, seeds, warm, split)
    expected = warm_figures(itemx, split, seeds)
    assert mpr == pytest.approx(expected.mpr, abs=1e-3)
    assert recall == pytest.approx(expected.recall_warm, abs=1e-3)
    assert ranks(0 * itemx.unit, itemx.unit, seeds, warm, split)[0] == pytest.approx(0.5)
