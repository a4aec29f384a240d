"""Tracks that only their audio has placed, in the lists of the played tracks nearest to them.

As with an artist's new releases, no validation pair can teach how to rank them.
"""

import numpy as np

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.models.similarity import Embedding, Tracks

HOSTS = 10  # lists that a newcomer asks to be in
PLACE = 9  # from 0


def with_newcomers(
    lists: Lists, seeds: Tracks | None, training: Training, embedding: Embedding
) -> Lists:
    """In place. A list takes one at most: whichever put its seed earliest, then the closest."""
    if not isinstance(embedding, AudioEmbedding) or not embedding.placed.any():
        return lists
    newcomers = np.flatnonzero(embedding.placed)
    asked = embedding.neighbours(newcomers, training.played, HOSTS, training.compute.threads)
    who, choice = np.nonzero(asked.tracks != NO_TRACK)
    order = np.lexsort((-asked.scores[who, choice], choice))
    hosts, first = np.unique(asked.tracks[who, choice][order], return_index=True)
    guests = np.full(len(training), NO_TRACK, np.int32)
    guests[hosts] = newcomers[who[order][first]]
    guests = guests if seeds is None else guests[seeds]

    tracks, scores = lists
    rows = np.flatnonzero((guests != NO_TRACK) & (tracks[:, PLACE] != NO_TRACK))
    rows = rows[(tracks[rows] != guests[rows, None]).all(axis=1)]
    for array in tracks, scores:  # it takes the score of the track that it pushes down
        array[rows, PLACE + 1 :] = array[rows, PLACE:-1]
    tracks[rows, PLACE] = guests[rows]
    return lists
