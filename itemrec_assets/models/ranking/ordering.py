"""From a seed's scored candidates to its list."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.models.ranking.blocks import Places, map_pairs
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.similarity import Tracks

DEPTH = 100
FEW_PEOPLE = 20  # added to their number: what a handful of people all know is no hit
FEWEST_WARM = 20  # in a list, so that it can serve those who want only well-known tracks


def rank(evidence: Evidence, ranker: Ranker, seeds: Tracks) -> Iterator[tuple[Places, Lists]]:
    """Both stages, a batch at a time. A seed's list does not depend on the other seeds."""
    names = ranker.description.signals
    for places, parts in map_pairs(partial(_ordered, ranker), evidence, names, seeds):
        yield places, Lists.stack(parts)


def gathered(batches: Iterable[tuple[Places, Lists]], seeds: int) -> Lists:
    lists = Lists.empty(seeds, DEPTH)
    for places, batch in batches:
        lists.tracks[places], lists.scores[places] = batch
    return lists


def first_kept(lists: Lists, kept: Mask, n: int) -> Lists:
    """The first n entries of each list that `kept` marks."""
    kept = kept & (kept.cumsum(axis=1, dtype=np.int32) <= n)
    first = Lists.empty(len(kept), n)
    places = np.arange(n) < kept.sum(axis=1, keepdims=True)
    first.tracks[places], first.scores[places] = lists.tracks[kept], lists.scores[kept]
    return first


def _novelty(evidence: Evidence) -> Floats:
    """Marks down what most people know already, or the same hits would lead every seed's list."""
    people = sum(len(part.people) - 1 for part in evidence.whole_log()) + FEW_PEOPLE
    return np.square(1 - np.minimum(evidence.audience("track") / people, 0.9), dtype=np.float32)


def _ordered(ranker: Ranker, pairs: Pairs) -> Lists:
    """The best 100, except that the best 20 warm tracks keep a place."""
    scores = ranker.score(pairs) * pairs.of_candidate(pairs.evidence.once(_novelty))
    order = np.argsort(-scores, axis=1) + scores.shape[1] * np.arange(len(scores))[:, None]
    ranked = Lists(pairs.candidates.take(order), scores.take(order))
    used = ranked.tracks != NO_TRACK
    warm = used & pairs.evidence.training.warm.take(ranked.tracks)
    reserved = warm & (warm.cumsum(axis=1) <= FEWEST_WARM)
    others = used & ~reserved
    room = DEPTH - reserved.sum(axis=1, keepdims=True)
    return first_kept(ranked, reserved | (others & (others.cumsum(axis=1) <= room)), DEPTH)
