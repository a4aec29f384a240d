import random

import numpy as np
import pytest

from itemrec_assets.models.similarity import Embedding
from itemrec_tests.worked import NO_FILTERS, plays, split


@pytest.fixture(scope="session")
def noise():
    """An embedding that knows nothing, so that a test sees the ranker's own work."""

    def embed(training):
        ids = training.tracks["track_id"]
        vectors = [np.random.default_rng(list(id_.encode())).normal(size=64) for id_ in ids]
        return Embedding(np.array(vectors, np.float32), np.ones(len(ids), bool))

    return embed


@pytest.fixture(scope="session")
def scenes_log():
    """Twenty scenes of thirty tracks by three artists. Each listener keeps to one scene."""
    draw = random.Random(0)
    ids = [[f"{scene:02}-{n:02}" for n in range(30)] for scene in range(20)]
    tracks = [
        {"track_id": id_, "title": f"Song {n % 7}", "creators": [f"{id_[:2]}-{n % 3}"]}
        for scene in ids
        for n, id_ in enumerate(scene)
    ]
    train = plays({f"old{n}": draw.sample(ids[n % 20], 8) for n in range(300)})
    test = plays({f"new{n}": draw.sample(ids[n % 20], 6) for n in range(300)}, start=100)
    return train, test, tracks


@pytest.fixture(scope="session")
def scenes(scenes_log, tmp_path_factory):
    """About one track in five is warm."""
    positives = NO_FILTERS | {"min_users_per_track": 6}
    return split(tmp_path_factory.mktemp("scenes"), *scenes_log, positives=positives)
