import logging

import numpy as np
import pytest

from itemrec_assets.models import index, similarity
from itemrec_assets.models.all_neighbours import all_neighbours
from itemrec_assets.models.index import Index, share_kept
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.nearest import nearest, nearest_within
from itemrec_assets.models.packing import Packed
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import TooLarge

TRACKS = np.arange(5000)
AMONG = TRACKS % 7 > 0


@pytest.fixture(scope="module")
def scenes():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(40, 24))[TRACKS % 40] + 0.7 * random.normal(size=(5000, 24))
    return Embedding(np.float32(vectors), TRACKS % 11 > 0)


@pytest.fixture
def huge(monkeypatch):
    monkeypatch.setattr(index, "MOST_EXACT_SCORES", 10**6)


def test_a_query_gets_the_best_of_its_own_cells_or_of_all_if_they_are_too_small():
    random = np.random.default_rng(0)
    items, queries = (np.float32(random.normal(size=(count, 9))) for count in (400, 50))
    cells = np.split(random.permutation(400), [0, 3, 67, 197, 199])
    probes = np.array([random.permutation(6)[:2] for _ in queries])
    packed = Packed.of(items.__getitem__, cells, 10, 1)
    lists, too_small = nearest_within(queries, packed, probes, 8, 2), 0
    for query, own, found in zip(queries, probes, lists.tracks, strict=True):
        pool = np.concatenate([cells[cell] for cell in own])
        too_small += len(pool) < 8
        pool = pool if len(pool) >= 8 else np.arange(400)
        assert found.tolist() == pool[np.argsort(-(items[pool] @ query))[:8]].tolist()
    assert 0 < too_small < 25


def test_a_small_job_is_exact(scenes):
    seeds = TRACKS[AMONG & scenes.known]
    exact = nearest(scenes.directions(seeds), scenes.directions(seeds), 21, 1).renumbered(seeds)
    np.testing.assert_array_equal(scenes.neighbours(seeds, AMONG, 20), exact.without(seeds))


def test_a_huge_job_is_approximate_and_logs_how_much_it_keeps(scenes, request, caplog):
    exact = scenes.neighbours(TRACKS, AMONG, 20).tracks
    request.getfixturevalue("huge")
    with caplog.at_level(logging.INFO):
        tracks, scores = scenes.neighbours(TRACKS, AMONG, 20, 2)
    assert (tracks[~scenes.known] == NO_TRACK).all()
    tracks, scores, exact = (array[scenes.known] for array in (tracks, scores, exact))
    kept = share_kept(tracks, exact)
    assert 0.95 < kept < 0.995
    assert float(caplog.text.split("keep ")[1][:4]) / 100 == pytest.approx(kept, abs=0.02)
    assert (AMONG & scenes.known)[tracks].all()
    assert (tracks != TRACKS[scenes.known, None]).all()
    units = scenes.directions(TRACKS)
    cosines = np.einsum("ij,ikj->ik", units[scenes.known], units[tracks])
    np.testing.assert_allclose(scores, cosines, atol=1e-5)


def test_vectors_with_no_structure_get_a_warning_not_a_full_scan(monkeypatch, caplog):
    monkeypatch.setattr(index, "MOST_PROBES", 10)
    noise = Embedding(np.float32(np.random.default_rng(0).normal(size=(5000, 64))), AMONG)
    assert Index.in_cells(noise.directions, TRACKS, TRACKS, 20, 1).probes == 10
    assert [record.levelno for record in caplog.records] == [logging.WARNING]


def test_shards_and_threads_change_no_list(scenes, huge, monkeypatch, tmp_path):
    tied = Embedding(scenes.vectors.round(), scenes.known)
    whole = tied.neighbours(TRACKS, AMONG, 20)
    monkeypatch.setattr(similarity, "MOST_SEEDS", 700)
    np.testing.assert_array_equal(
        all_neighbours(tied, AMONG, 20, Compute(2, 10**9, tmp_path)), whole
    )
    assert not list(tmp_path.iterdir())


def test_lists_that_cannot_fit_are_refused(scenes):
    with pytest.raises(TooLarge, match="4,000 neighbours of 5,000 tracks"):
        all_neighbours(scenes, AMONG, 4000, Compute(1, 10**8))
