import numpy as np

from itemrec_assets.models import index, similarity
from itemrec_assets.models.all_neighbours import all_neighbours
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.compute import Compute


def test_workers_find_the_same_approximate_neighbours(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MOST_EXACT_SCORES", 0)
    monkeypatch.setattr(similarity, "MOST_SEEDS", 700)
    every = np.ones(3000, bool)
    model = Embedding(np.random.default_rng(0).standard_normal((3000, 6), np.float32), every)
    compute = Compute(1, 10**9, tmp_path / "not yet there", cluster.scheduler_address)
    here = model.neighbours(np.arange(3000), every, 10)
    np.testing.assert_array_equal(all_neighbours(model, every, 10, compute), here)
