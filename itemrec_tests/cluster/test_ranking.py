"""The two-stage lists, made by Dask workers."""

import random

import numpy as np

from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.ranking.network import Network
from itemrec_assets.models.ranking.ranker import Description, Ranker
from itemrec_assets.models.ranking.shards import ranked_lists
from itemrec_assets.models.ranking.signals import SIGNALS
from itemrec_assets.project.compute import Compute
from itemrec_tests.worked import plays, split


def test_workers_make_the_same_lists_to_the_last_bit(cluster, tmp_path):
    draw, ids = random.Random(0), [f"t{n:03}" for n in range(300)]
    tracks = [{"track_id": id_, "creators": [f"a{n % 37}"]} for n, id_ in enumerate(ids)]
    events = plays({f"u{n}": draw.sample(ids, 9) for n in range(200)})
    training = split(tmp_path, events, tracks=tracks).training
    vectors, audio = np.random.default_rng(0).normal(size=(2, 300, 20)).astype(np.float32)
    embedding = AudioEmbedding(vectors, np.ones(300, bool), audio.__getitem__, np.zeros(300, bool))
    network = Network(np.full(len(SIGNALS) + 1, 0.05, np.float32))
    ranker = Ranker(network, Description(signals=tuple(SIGNALS), summary="Every signal alike."))

    there = training.on(Compute(1, 10**9, tmp_path, cluster.scheduler_address))
    lists = [ranked_lists(each, embedding, ranker, np.arange(300)) for each in (training, there)]
    np.testing.assert_array_equal(*lists)
