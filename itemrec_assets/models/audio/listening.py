"""Audio beside `itemx`: the network learns from warm tracks, and places the unheard-of."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse

from itemrec_assets.features.audio import Floats
from itemrec_assets.features.audio.columns import audio_vectors, features_of, having
from itemrec_assets.features.audio.encoder import SOURCES, Encoders
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.audio.library import learn_from_labels
from itemrec_assets.models.audio.network import Listening, train
from itemrec_assets.models.itemx import resume
from itemrec_assets.models.itemx.vectors import view_factors
from itemrec_assets.models.recipe import Parameters
from itemrec_assets.models.similarity import Embedding, Tracks
from itemrec_assets.project.directions import unit
from itemrec_assets.project.settings import ModelSettings
from itemrec_assets.project.tables import SOUND

GROUP = "descriptors"  # of side information: the audio features from either source
FEWEST_EXAMPLES, MOST_EXAMPLES = 20, 100_000
LISTENS_A_TRACK = 20
STEPS = np.r_[-5:0, 1:6]  # from a listen to its partners
KEPT = 0.15  # the weight of what itemx made of a newcomer's tags and the like, beside its audio's 1


@dataclass(frozen=True)
class AudioEmbedding(Embedding):
    audio: Floats
    """Each track's direction by its audio, in the first factors of `vectors`; zeros for none."""
    placed: Mask
    """The tracks whose vector comes from their audio."""


def learn_encoders(training: Training, embedding: Embedding, settings: ModelSettings) -> Encoders:
    """A network for each source of audio features that enough warm tracks have.

    If there is none, files still get one, from their labels, to be searched by their sound.
    """
    encoders, width, tracks = {}, 2 * view_factors(settings.factors), training.tracks
    for source in _taught(training):
        warm = np.flatnonzero(having(tracks, source) & training.warm)
        random = np.random.default_rng(settings.seed)
        examples = random.permutation(warm)[:MOST_EXAMPLES]
        encoders[source] = train(
            features_of(tracks, source, examples),
            tracks["tags"].gather(examples),
            _listening(training, embedding.unit[:, :width], examples, random),
            width,
            settings.seed,
        )
    if not encoders and (files := having(tracks, SOUND.name)).any():
        encoders[SOUND.name] = learn_from_labels(tracks.filter(files), settings)
    return encoders


def with_audio(training: Training, embedding: Embedding, encoders: Encoders) -> Embedding:
    """The same embedding, but for never-played tracks by artists whom nobody has played.

    Such a track keeps its length and its doubt, so that it does not crowd out the well known.
    """
    if not encoders or not _taught(training):
        return embedding
    audio, vectors = audio_vectors(training.tracks, encoders), embedding.vectors.copy()
    placed = strangers(training) & audio.any(axis=1)
    before = vectors[placed, : audio.shape[1]]
    lengths = np.linalg.norm(before, axis=1, keepdims=True)
    vectors[placed, : audio.shape[1]] = lengths * unit(audio[placed] + KEPT * unit(before))
    return AudioEmbedding(vectors, embedding.known, audio, placed)


def without_and_with_features(
    training: Training, itemx: Embedding, settings: ModelSettings, parameters: Parameters
) -> tuple[Embedding, Embedding]:
    """`itemx` is one of the two, and the other is fitted with the same parameters."""
    features = sorted(set(parameters["features"]) ^ {GROUP})
    other = resume(training, settings, {**parameters, "features": features}, None, None)
    return (itemx, other) if GROUP in features else (other, itemx)


def strangers(training: Training) -> Mask:
    """The tracks of which listening says nothing, not even through an artist."""
    heard = training.played.astype(np.float32) @ training.creators
    return ~training.played & (training.creators @ heard == 0)


def _taught(training: Training) -> list[str]:
    counts = {source: (having(training.tracks, source) & training.warm).sum() for source in SOURCES}
    return [source for source, count in counts.items() if count >= FEWEST_EXAMPLES]


def _listening(
    training: Training, vectors: Floats, examples: Tracks, random: Generator
) -> Listening:
    partners = _partners(training, examples, random)[examples]
    company = (vectors[examples] + partners @ vectors) / (1 + partners.sum(axis=1)[:, None])
    return Listening(company, vectors[training.warm])


def _partners(training: Training, examples: Tracks, random: Generator) -> sparse.csr_array:
    """A 1 for tracks that share a window, from a sample: a large log's pairs would fill memory."""
    tracks, offsets = training.positives.tracks, training.positives.offsets
    chances = np.zeros(len(training), np.float32)
    chances[examples] = LISTENS_A_TRACK / training.counts[examples]
    entries = np.flatnonzero(random.random(len(tracks), np.float32) < chances[tracks])
    listeners, others = offsets.searchsorted(entries, "right"), entries[:, None] + STEPS
    within = (others >= offsets[listeners - 1, None]) & (others < offsets[listeners, None])
    cells = tracks[entries].repeat(within.sum(axis=1)), tracks[others[within]]
    ones = np.ones(len(cells[0]), np.float32)
    return sparse.csr_array((ones, cells), shape=(len(training), len(training))).sign()
