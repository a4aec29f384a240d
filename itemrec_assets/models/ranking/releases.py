"""Never-played tracks in their artist's lists.

No validation pair can teach how to rank them, so they get a few set places instead of a score.
"""

import numpy as np
import polars as pl

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.models.ranking.loops import Numbers
from itemrec_assets.models.similarity import Tracks

PLACES = np.array([4, 14, 34, 54, 74])  # from 0
PLACES_OF_UNPLAYED_SEED = np.array([0, 2, 4, 14, 34])
NEW_FOR_DAYS = 90


def add_releases(lists: Lists, seeds: Tracks, training: Training) -> None:
    """Each takes the score of the track that it pushes down, so that scores stay in order."""
    releases = _releases(training, seeds)
    places = np.where(training.played[seeds, None], PLACES, PLACES_OF_UNPLAYED_SEED)
    tracks, scores = lists
    for turn in range(len(PLACES)):
        lengths = (tracks != NO_TRACK).sum(axis=1)
        wanted = np.where(releases[:, turn] == NO_TRACK, -1, np.minimum(places[:, turn], lengths))
        for place in np.unique(wanted[(wanted >= 0) & (wanted < tracks.shape[1])]):
            rows = np.flatnonzero(wanted == place)
            for array in tracks, scores:
                array[rows, place + 1 :] = array[rows, place:-1]
            tracks[rows, place] = releases[rows, turn]
            scores[rows, place] = np.maximum(scores[rows, place], 0)


def _releases(training: Training, seeds: Tracks) -> Numbers:
    """For each seed, some of its artist's new tracks. Seeds differ, so that all get a hearing."""
    artists, dates = training.main_creator, training.tracks["release_date"]
    today = training.last_heard // 86_400
    # A dated track that has gone unplayed for long is not news. An undated one may be.
    days = dates.cast(pl.Int32).fill_null(today - NEW_FOR_DAYS).to_numpy()
    fresh = np.flatnonzero(~training.played & (artists >= 0) & (days >= today - NEW_FOR_DAYS))
    chosen = np.full((len(seeds), len(PLACES) + 1), NO_TRACK, np.int32)
    if len(fresh):
        fresh = fresh[np.argsort(artists[fresh], kind="stable")]
        first, last = (
            np.searchsorted(artists[fresh], artists[seeds], s) for s in ("left", "right")
        )
        counts, turns = (last - first)[:, None], np.arange(len(PLACES) + 1)
        picks = first[:, None] + (seeds[:, None] + turns) % np.maximum(counts, 1)
        chosen[:] = np.where(turns < counts, fresh.take(picks, mode="clip"), NO_TRACK)
    return Lists(chosen, np.zeros(chosen.shape, np.float32)).without(seeds).tracks
