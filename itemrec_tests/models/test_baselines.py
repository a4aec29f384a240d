"""The baselines' shortcuts for large logs, against what they stand in for."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from itemrec_assets.interactions.training import Training
from itemrec_assets.interactions.window import cooccurrences, symmetric_matrix
from itemrec_assets.models import als, counts, products, svd, tall
from itemrec_assets.models.lists import top_of_sparse_rows
from itemrec_assets.models.products import SparseProduct
from itemrec_assets.models.recipes import RECIPES
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.settings import ModelSettings, WindowSettings
from itemrec_tests.worked import plays, split

SETTINGS = ModelSettings(factors=8)
EVERY = np.arange(60)


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    """Six scenes of ten tracks. A listener hears some of one, and two tracks from anywhere."""
    random = np.random.default_rng(0)
    heard = ([*random.choice(10, 6) + n % 6 * 10, *random.choice(60, 2)] for n in range(200))
    histories = {f"user{n}": [f"{track:02}" for track in some] for n, some in enumerate(heard)}
    return split(tmp_path_factory.mktemp("log"), plays(histories)).training


def scores(recipe, training, settings=SETTINGS, **parameters):
    return recipe.fit(training, settings, recipe.defaults | parameters).similarity.scorer(EVERY)(
        EVERY
    )


@pytest.mark.parametrize(
    ("module", "recipe", "factors"), [(als, als.IMPL, 8), (svd, svd.SVD, 8), (svd, svd.SVD, 150)]
)
def test_block_methods_give_their_libraries_scores(training, monkeypatch, module, recipe, factors):
    expected = scores(recipe, training, ModelSettings(factors=factors))
    monkeypatch.setattr(module, "LARGE", 0)
    monkeypatch.setattr(tall, "ROWS_A_TASK", 25)
    found = scores(recipe, training, ModelSettings(factors=factors))
    assert 0 < np.abs(found - expected).max() < 0.005


@pytest.mark.parametrize("weights", ["none", "harmonic", "linear"])
def test_counts_on_demand_equal_the_table_of_pairs(training, weights):
    histories, window = (
        next(training.shards("all_positives")),
        WindowSettings(radius=3, weights=weights),
    )
    table = symmetric_matrix(cooccurrences(histories, window, training.compute), 60).toarray()
    scales = np.bincount(histories.tracks) ** -0.5
    found = scores(counts.COUNTS, training, radius=3, weights=weights, exponent=0.5)
    np.testing.assert_allclose(found, table * np.outer(scales, scales), rtol=1e-6)


def test_lists_of_counts_are_the_same_in_many_blocks(training, monkeypatch):
    model = counts.fit(training, SETTINGS, counts.COUNTS.defaults).similarity
    expected = model.neighbours(EVERY, EVERY % 3 > 0, 10)
    monkeypatch.setattr(counts, "BLOCK_CELLS", 100)
    np.testing.assert_array_equal(model.neighbours(EVERY, EVERY % 3 > 0, 10, threads=2), expected)


def test_seeds_with_no_artist_one_or_several_get_the_lists_of_the_product():
    random = np.random.default_rng(0)
    left = sparse.random_array((60, 5), density=0.3, format="csr", dtype=np.float32, rng=random)
    right = sparse.random_array((5, 60), density=0.3, format="csr", dtype=np.float32, rng=random)
    assert {0, 1, 2} <= set(np.diff(left.indptr))
    lists = SparseProduct(left, right, EVERY >= 0).neighbours(EVERY, EVERY >= 0, 5)
    np.testing.assert_array_equal(lists, top_of_sparse_rows(left @ right, 6).without(EVERY))


def same_artist(credited):
    """Of a mask of tracks x artists. Popularity has many ties."""
    left = sparse.csr_array(credited.astype(np.float32))
    popularity = np.random.default_rng(0).integers(1, 6, len(credited)).astype(np.float32)
    return SparseProduct(left, (left * popularity[:, None]).T.tocsr(), np.ones(len(credited), bool))


@pytest.mark.parametrize("shares", [(0.9, 0.5, 0.3, 0.05, 0.05, 0.03), (0.05,) * 30, (1, 1)])
def test_tracks_that_share_several_artists_lead_the_lists(shares):
    model = same_artist(np.random.default_rng(0).random((60, len(shares))) < shares)
    expected = top_of_sparse_rows(model.left @ model.right, 8).without(EVERY)
    np.testing.assert_array_equal(model.neighbours(EVERY, EVERY >= 0, 7), expected)


def test_a_duo_with_a_guest_on_each_track_does_not_cost_the_square_of_its_tracks(monkeypatch):
    def counting(scores, n):
        scored.append(scores.nnz)
        return top_of_sparse_rows(scores, n)

    scored, tracks = [], np.arange(1000)
    monkeypatch.setattr(products, "top_of_sparse_rows", counting)
    same_artist(np.hstack([np.ones((1000, 2)), np.eye(1000)])).neighbours(tracks, tracks >= 0, 5)
    assert sum(scored) < 10 * len(tracks)


@pytest.mark.parametrize("name", sorted(RECIPES.keys() - {"itemx"}))
def test_what_cannot_fit_is_refused_before_a_history_is_read(training, monkeypatch, name):
    monkeypatch.delattr(Training, "shards")
    monkeypatch.delattr(Training, "cooccurrences")
    with pytest.raises(NotFeasible, match=r"needs .* GB"):
        scores(RECIPES[name], replace(training, compute=Compute(1, 1000)))


def test_principal_axes_take_no_memory_for_each_block_of_rows(monkeypatch):
    monkeypatch.setattr(tall, "ROWS_A_TASK", 4)
    matrix = np.random.default_rng(0).normal(size=(4000, 100)).astype(np.float32)
    tracemalloc.start()
    squares, _ = tall.principal_axes(matrix, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(squares, np.linalg.svdvals(matrix) ** 2, rtol=1e-4)
    assert peak < 100 * matrix.shape[1] ** 2 * 8  # a tenth of the blocks' Gram matrices
