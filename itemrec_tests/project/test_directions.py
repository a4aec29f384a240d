import numpy as np

from itemrec_assets.project.directions import learn_centres, unit


def test_unit_vectors_by_hand():
    vectors = np.float32([[3, 4], [0, 0]])
    np.testing.assert_allclose(unit(vectors[0]), [0.6, 0.8])
    assert vectors[0, 0] == 3
    assert unit(vectors, out=vectors) is vectors
    np.testing.assert_allclose(vectors, [[0.6, 0.8], [0, 0]])


def test_centres_go_by_direction_whatever_the_lengths():
    random = np.random.default_rng(0)
    vectors = np.eye(2, 5)[np.arange(200) % 2] + 0.05 * random.normal(size=(200, 5))
    centres = learn_centres(np.float32(vectors * random.uniform(1, 100, (200, 1))), 2)
    np.testing.assert_allclose(centres[centres.argmax(axis=1).argsort()], np.eye(2, 5), atol=0.03)
