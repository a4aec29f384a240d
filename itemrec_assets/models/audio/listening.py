"""Audio beside `itemx`: the network learns from warm tracks, and places the unheard-of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse

from itemrec_assets.features.audio.columns import audio_vectors, features_of, having, having_any
from itemrec_assets.features.audio.encoder import SOURCES, Encoders
from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.audio.library import learn_from_labels
from itemrec_assets.models.audio.network import Listening, train
from itemrec_assets.models.itemx import resume
from itemrec_assets.models.itemx.vectors import view_factors
from itemrec_assets.models.recipe import Parameters
from itemrec_assets.models.similarity import Embedding, Tracks
from itemrec_assets.project.directions import Floats, lengths_of, unit
from itemrec_assets.project.settings import ModelSettings
from itemrec_assets.project.tables import SOUND

GROUP = "descriptors"  # of side information: the audio features from either source
FEWEST_EXAMPLES, MOST_EXAMPLES = 20, 100_000
MOST_RIVALS = 250_000
LISTENS_A_TRACK = 20
STEPS = np.r_[-5:0, 1:6]  # from a listen to its partners
KEPT = 0.15  # the weight of what itemx made of a newcomer's tags and the like, beside its audio's 1


@dataclass(frozen=True)
class AudioEmbedding(Embedding):
    hear: Callable[[Tracks], Floats]
    """Tracks' directions by their audio, in the first factors of `vectors`; zeros for none."""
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
            _listening(training, embedding, width, examples, random),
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
    described = training.tracks.select(list(encoders))

    def hear(tracks: Tracks) -> Floats:
        return audio_vectors(described[tracks], encoders)

    placed = strangers(training) & having_any(described, encoders)
    audio, vectors = hear(np.flatnonzero(placed)), embedding.vectors.copy()
    before = vectors[placed, : audio.shape[1]]
    after = unit(audio + KEPT * unit(before))
    vectors[placed, : audio.shape[1]] = lengths_of(before)[:, None] * after
    return AudioEmbedding(vectors, embedding.known, hear, placed)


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
    """The sources of audio features that enough warm tracks have."""
    counts = {source: (having(training.tracks, source) & training.warm).sum() for source in SOURCES}
    return [source for source, count in counts.items() if count >= FEWEST_EXAMPLES]


def _listening(
    training: Training, embedding: Embedding, width: int, examples: Tracks, random: Generator
) -> Listening:
    partners = sparse.csr_array((len(examples), len(training)), dtype=np.float32)
    chances = np.zeros(len(training), np.float32)
    chances[examples] = LISTENS_A_TRACK / training.counts[examples]
    for positives in training.shards("positives"):
        partners += _partners(positives, chances, random)[examples]
    partners = partners.sign()
    sizes = 1 + partners.sum(axis=1)[:, None]
    partners.data /= lengths_of(embedding.vectors).clip(1e-12)[partners.indices]
    company = (embedding.directions(examples) + partners @ embedding.vectors) / sizes

    rivals = np.flatnonzero(training.warm)
    if len(rivals) > MOST_RIVALS:
        rivals = random.choice(rivals, MOST_RIVALS, replace=False)
    return Listening(company[:, :width], embedding.directions(rivals)[:, :width])


def _partners(positives: Histories, chances: Floats, random: Generator) -> sparse.csr_array:
    """Counts the tracks in the windows of some listens, each drawn with its track's chance."""
    tracks, offsets = positives.tracks, positives.offsets
    entries = np.flatnonzero(random.random(len(tracks), np.float32) < chances[tracks])
    listeners, others = offsets.searchsorted(entries, "right"), entries[:, None] + STEPS
    within = (others >= offsets[listeners - 1, None]) & (others < offsets[listeners, None])
    cells = tracks[entries].repeat(within.sum(axis=1)), tracks[others[within]]
    ones = np.ones(len(cells[0]), np.float32)
    return sparse.csr_array((ones, cells), shape=(len(chances), len(chances)))
