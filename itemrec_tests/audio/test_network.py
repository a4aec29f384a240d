from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import sparse, special

from itemrec_assets.features.audio.encoder import Encoder
from itemrec_assets.models.audio import listening, network
from itemrec_assets.models.audio.network import Listening, gradients, train
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.directions import unit
from itemrec_assets.project.settings import ModelSettings
from itemrec_tests.worked import plays, split


def no_labels(count):
    return pl.Series([[]] * count, dtype=pl.List(pl.String))


def test_the_gradients_are_those_of_the_loss():
    random = np.random.default_rng(0)
    given, company, rivals = (random.normal(size=s) for s in ((6, 4), (6, 3), (9, 3)))
    wanted = np.array([[1, 0], [0.5, 0.5], [0, 0], [0, 1], [1, 0], [0, 0]])
    weights = [random.normal(size=shape) for shape in ((4, 3), (5, 7), (8, 5), (6, 3), (2, 3))]
    encoder = replace(
        train(given, no_labels(6), None, 3, 0),
        direct=weights[0],
        layers=tuple(weights[1:-1]),
        tag_vectors=weights[-1],
    )

    def loss():
        scaled = network.SHARPNESS * unit(encoder.forward(given)[0])
        ranking = special.logsumexp(scaled @ rivals.T, axis=1).sum() - (scaled * company).sum()
        tagging = -(wanted * special.log_softmax(scaled @ unit(weights[-1]).T, axis=1)).sum()
        return ranking + network.LABEL_SHARE * tagging

    found = gradients(encoder, given, sparse.csr_array(wanted), Listening(company, rivals))
    for weight, gradient in zip(weights, found, strict=True):
        step, before = 1e-7 * random.normal(size=weight.shape), loss()
        weight += step
        assert loss() - before == pytest.approx((gradient * step).sum(), rel=1e-3)


def test_it_learns_what_no_linear_map_can_and_tags_new_tracks(tmp_path):
    features = np.random.default_rng(0).normal(size=(2000, 4)).astype(np.float32)
    kinds = (features[:, 0] * features[:, 1] > 0).astype(int)
    vectors, tags = np.eye(2, 8, dtype=np.float32)[kinds], np.array(["odd", "even"])[kinds]
    labels, listening = pl.Series(tags[:1500, None].tolist()), Listening(*[vectors[:1500]] * 2)
    train(features[:1500], labels, listening, 8, 0).save(tmp_path / "network.npz")
    encoder = Encoder.load(tmp_path / "network.npz")
    heard = encoder.encode(features[1500:])
    assert (heard[:, :2].argmax(axis=1) == kinds[1500:]).mean() > 0.9
    assert (encoder.tags[(heard @ encoder.tag_vectors.T).argmax(1)] == tags[1500:]).mean() > 0.9


def test_gaps_constants_and_outliers_do_no_harm():
    features = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    features[:, 0], features[:, 1], features[0, 2], features[1, 3] = 7, np.nan, 1e30, np.nan
    encoder = train(features, pl.Series([["a"], ["b"]] * 25), None, 8, 0)
    standard = encoder.standardised(features)
    assert standard[:, :2] == pytest.approx(0, abs=1e-6)
    assert (standard[0, 2], standard[1, 3]) == (2.5, 0)
    assert np.linalg.norm(encoder.encode(features), axis=1) == pytest.approx(1, abs=1e-5)


def test_with_nothing_to_learn_it_keeps_the_cosines_of_the_features():
    features = np.random.default_rng(0).normal(size=(30, 5)).astype(np.float32)
    encoder = train(features, no_labels(30), None, 16, 0)
    raw, heard = unit(encoder.standardised(features)), encoder.encode(features)
    assert heard @ heard.T == pytest.approx(raw @ raw.T, abs=0.01)


def test_samples_of_the_tracks_and_rivals_teach_it_too(tmp_path, monkeypatch):
    """Four scenes of thirty tracks, each with a sound and a direction of its own."""
    random, scenes = np.random.default_rng(0), np.arange(120) // 30
    sounds = np.eye(4)[scenes] + random.normal(0, 0.05, (120, 4))
    tracks = [{"track_id": f"{n:03}", "descriptors": row} for n, row in enumerate(sounds.tolist())]
    heard = {
        f"u{scene}": [f"{n:03}" for n in np.flatnonzero(scenes == scene)] for scene in range(4)
    }
    training = split(tmp_path, plays(heard), tracks=tracks).training
    embedding = Embedding(np.eye(10, dtype=np.float32)[scenes], training.played)
    monkeypatch.setattr(listening, "MOST_EXAMPLES", 60)
    monkeypatch.setattr(listening, "MOST_RIVALS", 40)
    [encoder] = listening.learn_encoders(training, embedding, ModelSettings(factors=10)).values()
    assert (encoder.encode(sounds.astype(np.float32)).argmax(axis=1) == scenes).mean() > 0.85
