"""Validation pairs as examples: each seed's candidates, their signals, and which were partners."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.models.kernels.threads import spans
from itemrec_assets.models.lists import NO_TRACK, top_of_rows
from itemrec_assets.models.ranking.blocks import by_artist, map_pairs
from itemrec_assets.models.ranking.candidates import CANDIDATES
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.models.ranking.network import Examples, Network
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.signals import measure_all
from itemrec_assets.models.ranking.walks import Reached
from itemrec_assets.models.similarity import Tracks

SAMPLED = 64  # candidates a seed
TOP = 20
SEEDS_A_COPY = 64


def examples_of(
    evidence: Evidence,
    partners: sparse.csr_array,
    names: Sequence[str],
    seeds: Tracks,
    sampled: bool,
) -> Examples:
    """For distinct seeds, in order of artist."""
    shape = len(seeds), SAMPLED if sampled else CANDIDATES
    examples = Examples(
        np.empty((len(seeds), len(names), shape[1]), np.float32), *np.empty((2, *shape), np.float32)
    )
    row_of = np.zeros(len(evidence.training), np.int32)
    row_of[seeds[by_artist(evidence, seeds)]] = np.arange(len(seeds))

    def fill(pairs: Pairs) -> None:
        own = partners[pairs.block.seeds]
        used = pairs.candidates != NO_TRACK
        hits = used * pairs.look_up(Reached(own, np.arange(len(used), dtype=np.int32)), "track")
        shares = (hits / np.diff(own.indptr)[:, None]).astype(np.float32)
        signals, stands_for = measure_all(pairs, names), used.astype(np.float32)
        if sampled:
            places, stands_for = _sample(hits > 0, used, int(pairs.block.seeds[0]))
            shares = np.take_along_axis(shares, places, 1) * stands_for
            flat = places + np.arange(len(used))[:, None] * used.shape[1]
            signals = signals.reshape(len(names), -1).take(flat, axis=1)
        rows = row_of[pairs.block.seeds]
        examples.signals[rows] = signals.transpose(1, 0, 2)
        examples.shares[rows], examples.stands_for[rows] = shares, stands_for

    list(map_pairs(fill, evidence, names, seeds))
    return examples


def _sample(
    hits: NDArray[np.bool_], used: NDArray[np.bool_], seed: int
) -> tuple[NDArray[np.intp], Floats]:
    """Priority sampling (Duffield, Lund and Thorup): places, and how many each stands for.

    It favours partners, and the early candidates, which are their closest rivals.
    """
    weights = np.where(hits, 20, 1 / np.sqrt(4 + np.arange(hits.shape[1]))) * used
    priorities = weights / (1 - np.random.default_rng(seed).random(hits.shape))
    order = np.argsort(-priorities, axis=1)
    places, bar = order[:, :SAMPLED], np.take_along_axis(priorities, order[:, [SAMPLED]], 1)
    chosen = np.take_along_axis(weights, places, 1)
    stands_for = np.maximum(1, bar / np.maximum(chosen, 1e-9)) * (chosen > 0)
    return places, stands_for.astype(np.float32)


def logits_of(network: Network, signals: Floats) -> Floats:
    """Seeds x candidates, from seeds x signals x candidates."""
    logits = np.empty_like(signals[:, 0])
    for span in spans(len(signals), SEEDS_A_COPY):
        columns = signals[span].transpose(1, 0, 2).reshape(signals.shape[1], -1)
        logits[span] = network.logits(columns).reshape(-1, signals.shape[2])
    return logits


def recall_of(network: Network, examples: Examples) -> float:
    logits = np.where(examples.stands_for > 0, logits_of(network, examples.signals), -np.inf)
    top = top_of_rows(logits, TOP).tracks
    return float((np.take_along_axis(examples.shares, top, 1) * (top != NO_TRACK)).sum(1).mean())
