from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from itemrec_assets.interactions import pair_table
from itemrec_assets.models import pair_shards
from itemrec_assets.models.fm import FactorizationMachine
from itemrec_assets.models.kernels.runs import Pairs, gather, runs_of
from itemrec_assets.models.kernels.sampling import generator
from itemrec_assets.models.paper import ITEM
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import ModelSettings
from itemrec_tests.worked import NO_FILTERS, plays, split


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    """With cold tracks at both ends of the numbering and in its middle."""
    random = np.random.default_rng(0)
    histories = {f"user{n}": [f"{t:02}" for t in random.permutation(40)[:9]] for n in range(60)}
    histories["loner"] = ["0", "20x", "z"]
    filters = NO_FILTERS | {"min_users_per_track": 2}
    return split(tmp_path_factory.mktemp("log"), plays(histories), positives=filters).training


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(pair_shards, "MOST_IN_MEMORY", 100)
    monkeypatch.setattr(pair_shards, "PAIRS_A_SHARD", 100)


def matrix_of(training):
    track, context, count = training.cooccurrences.scan().collect()
    whole = sparse.csr_array((count, (track, context)), (len(training), len(training)))
    return whole[training.warm][:, training.warm]


def vectors(training):
    return ITEM.fit(training, ModelSettings(factors=20), ITEM.defaults).similarity.vectors


def test_a_small_table_trains_as_its_matrix_does(training):
    expected = FactorizationMachine(20, threads=1).fit(matrix_of(training)).vectors
    np.testing.assert_array_equal(vectors(training)[training.warm], expected)


def test_each_epoch_visits_every_pair_once_in_a_new_order(training, small_shards, tmp_path):
    source = pair_shards.pair_source(training.cooccurrences, training.warm, 8, tmp_path)
    first, second = (
        [
            (track, chunk.contexts[pair], chunk.counts[pair])
            for chunks in source.epoch(generator(epoch))
            for chunk in chunks
            for start, track, length in chunk.runs.tolist()
            for pair in range(start, start + length)
        ]
        for epoch in (1, 2)
    )
    matrix = matrix_of(training)
    assert source.shards > 10
    assert first != second
    assert sorted(first) == sorted(second) == list(zip(*matrix.nonzero(), matrix.data, strict=True))
    np.testing.assert_array_equal(source.occurrences, matrix.sum(axis=0))
    np.testing.assert_array_equal(source.of_track, np.diff(matrix.indptr))


def test_the_files_and_batches_of_the_table_do_not_change_the_model(
    training, small_shards, monkeypatch
):
    expected = vectors(training)
    monkeypatch.setattr(pair_table, "PAIRS_A_BATCH", 50)
    tight = replace(training, compute=Compute(1, 60_000))
    assert len(tight.cooccurrences.files) > 1
    np.testing.assert_array_equal(vectors(tight), expected)


@pytest.mark.parametrize("skipped", [2**31 - 100, 2**32 - 100])
def test_offsets_past_32_bits_reach_the_same_pairs(training, tmp_path, skipped):
    """The pairs lie at the end of sparse files, which take no room on disk."""
    matrix = matrix_of(training)
    far = Pairs(matrix, 8)
    far.runs = runs_of(matrix.indptr.astype(np.int64) + skipped, 8)
    for name in "contexts", "counts":
        values = getattr(far, name)
        stored = np.memmap(tmp_path / name, values.dtype, "w+", shape=skipped + len(values))
        (tmp_path / name).unlink()
        stored[skipped:] = values
        setattr(far, name, np.asarray(stored))
    gather(far.runs, far.contexts, packed := np.empty_like(matrix.indices))
    np.testing.assert_array_equal(packed, matrix.indices)
    one, other = (FactorizationMachine(20, threads=1) for _ in range(2))
    np.testing.assert_array_equal(one.fit_pairs(far).vectors, other.fit(matrix).vectors)
