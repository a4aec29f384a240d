"""The memory that ranking takes, and how many threads the budget leaves room for."""

import numpy as np

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.listens import entries_held
from itemrec_assets.models.similarity import Embedding

BYTES_A_TRACK, BYTES_A_LISTEN = 1000, 30
BYTES_A_THREAD = 150_000_000  # for a block of seeds
BLOCK_BYTES_A_TRACK = 25_000  # which takes less in a catalogue of a few thousand


def memory_to_rank(tracks: int, factors: int, listens: int) -> int:
    """The bytes held at the peak, with two threads. Where there is audio, its factors count too."""
    tables = tracks * (4 * factors + BYTES_A_TRACK) + BYTES_A_LISTEN * entries_held(listens, tracks)
    return tables + 2 * min(BYTES_A_THREAD, BLOCK_BYTES_A_TRACK * tracks)


def factors_of(embedding: Embedding) -> int:
    audio = embedding.hear(np.arange(1)).size if isinstance(embedding, AudioEmbedding) else 0
    return embedding.vectors.shape[1] + audio


def spare_room(training: Training, factors: int) -> int:
    """Refuses a catalogue that cannot be ranked, and returns the bytes that ranking leaves."""
    size = memory_to_rank(len(training), factors, training.count("listens"))
    training.compute.require(f"Ranking a catalogue of {len(training):,} tracks", size)
    return training.compute.room - size


def threads_with_room(evidence: Evidence) -> int:
    """Their number changes no list."""
    spare = spare_room(evidence.training, factors_of(evidence.embedding))
    return min(evidence.training.compute.threads, 2 + spare // BYTES_A_THREAD)
