import pytest

from itemrec_assets.interactions import splits
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import TooLarge
from itemrec_tests.worked import plays, split

TIGHT = Compute(1, 100)


@pytest.fixture
def made(tmp_path):
    return split(tmp_path, plays({"ann": "abc"}), plays({"bob": "abc"}, start=100))


def test_test_positives_that_cannot_fit_are_refused_before_they_are_paired(
    made, tmp_path, monkeypatch
):
    monkeypatch.delattr(splits, "window_pairs")
    with pytest.raises(TooLarge, match=r"Pairing 3 test positives needs .* GB"):
        splits.write_test_pairs(tmp_path, made.training.on(TIGHT), tmp_path)


def test_test_pairs_that_cannot_fit_are_refused(made):
    assert made.pairs.nnz == 6
    with pytest.raises(TooLarge, match=r"Holding 3 test pairs needs .* GB"):
        _ = made.on(TIGHT).pairs
