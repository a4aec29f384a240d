"""The second stage: a ranker that scores candidates, and learning one from validation pairs."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from itemrec_assets.interactions.splits import Split, keep
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.ranking.candidates import CANDIDATES
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.examples import SAMPLED, examples_of, logits_of, recall_of
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.models.ranking.memory import factors_of, spare_room
from itemrec_assets.models.ranking.network import SEEDS_A_STEP, Examples, Network, chances, train
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.signals import FIXED_CONSTANT, SIGNALS, measure_all
from itemrec_assets.models.similarity import Embedding, Tracks
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.settings import ModelSettings

FEWEST_SEEDS, FEW_BUT_ENOUGH, MOST_SEEDS = 300, 5000, 80_000
HUGE_CATALOGUE = 250_000  # tracks; beyond it, half as many seeds leave room for the evidence
HELD_OUT_ONE_IN, MOST_HELD_OUT = 5, 2000
EPOCHS, FEWEST_STEPS, MOST_STEPS = 6, 200, 3600
TRUST = 0.75  # in what was learned, against the fixed weights: it steadies a small log's ranker
IMPORTANCE_SEEDS = 200

logger = logging.getLogger(__name__)


class Description(BaseModel):
    """What a ranker is and how it came about, for people."""

    signals: tuple[str, ...]
    """In the order in which the network takes them."""
    summary: str
    seeds: int = 0
    pairs: int = 0
    """The validation pairs that it learned from: those among their seed's candidates."""
    held_out_recall: dict[str, float] = {}
    """Recall at 20 of the `fixed` and `learned` weights, and the `ceiling` of the candidates."""
    importance: dict[str, float] = {}
    """Each signal's share of the sway over the scores, largest first."""


@dataclass(frozen=True)
class Ranker:
    network: Network
    description: Description

    @property
    def learned(self) -> bool:
        return bool(self.network.layers)

    @classmethod
    def fixed(
        cls,
        reason: str = "there are no validation pairs to learn from",
        held_out_recall: dict[str, float] | None = None,
    ) -> Ranker:
        """A weighted sum of a few signals, which needs no data."""
        names = tuple(name for name, signal in SIGNALS.items() if signal.fixed_weight)
        description = Description(
            signals=names,
            summary=f"Fixed weights: {reason}.",
            held_out_recall=held_out_recall or {},
        )
        return cls(_fixed_network(names), description)

    def score(self, pairs: Pairs) -> Floats:
        """The chance that a track heard near the seed is this candidate; 0 in an unused place."""
        signals = measure_all(pairs, self.description.signals)
        logits = self.network.logits(signals.reshape(len(signals), -1))
        used = (pairs.candidates != NO_TRACK).astype(np.float32)
        return chances(logits.reshape(used.shape), used)

    def save(self, folder: Path) -> None:
        (folder / "ranker.json").write_text(self.description.model_dump_json(indent=2), "utf-8")
        np.savez(folder / "ranker.npz", self.network.direct, *self.network.layers)

    @classmethod
    def load(cls, folder: Path) -> Ranker:
        description = Description.model_validate_json((folder / "ranker.json").read_bytes())
        if unknown := [name for name in description.signals if name not in SIGNALS]:
            raise ItemrecError(
                f"{folder / 'ranker.json'} uses signals that this version of itemrec lacks:"
                f" {', '.join(unknown)}. Use `itemrec run` to learn the ranker again."
            )
        with np.load(folder / "ranker.npz") as stored:
            direct, *layers = stored.values()
        return cls(Network(direct, tuple(layers)), description)


def learn_ranker(validation: Split, embedding: Embedding, settings: ModelSettings) -> Ranker:
    """From the split's pairs, given an embedding that was fitted on its training set alone."""
    partners = replace(validation).pairs  # of a copy, so that the split does not keep them all
    seeds = np.flatnonzero(np.diff(partners.indptr))
    if len(seeds) < FEWEST_SEEDS:
        return Ranker.fixed(f"{len(seeds)} validation seeds are too few to learn from")
    evidence, names = Evidence(validation.training, embedding), tuple(SIGNALS)
    taught, held = _divide(seeds, _seeds_to_use(len(seeds), evidence), evidence, settings.seed)
    chosen = np.isin(np.arange(partners.shape[0]), np.append(taught, held))
    partners = keep(partners, chosen, validation.training.played)
    logger.info("Learning the ranker from %d seeds", len(taught))
    lessons = examples_of(evidence, partners, names, taught, sampled=True)
    held_out = examples_of(evidence, partners, names, held, sampled=False)
    fixed = _fixed_network(names)
    steps = min(max(FEWEST_STEPS, EPOCHS * len(taught) // SEEDS_A_STEP), MOST_STEPS)
    with threadpool_limits(1, "blas"):
        network = train(fixed, lessons, steps, settings.seed).blended(fixed.direct, TRUST)
        recall = {
            "fixed": recall_of(fixed, held_out),
            "learned": recall_of(network, held_out),
            "ceiling": float(held_out.shares.sum(axis=1).mean()),
        }
        if not recall["learned"] > recall["fixed"]:
            return Ranker.fixed("learned ones did no better on held-out seeds", recall)
        importance = _importance(network, held_out, names)
    pairs = int(np.count_nonzero(lessons.shares))
    description = Description(
        signals=names,
        summary=f"Learned from {pairs:,} validation pairs of {len(taught):,} seeds.",
        seeds=len(taught),
        pairs=pairs,
        held_out_recall=recall,
        importance=importance,
    )
    return Ranker(network, description)


def _seeds_to_use(there_are: int, evidence: Evidence) -> int:
    """The one place where a tight memory budget changes a model, so it says so."""
    training = evidence.training
    wanted = min(there_are, MOST_SEEDS // 2 if len(training) > HUGE_CATALOGUE else MOST_SEEDS)
    spare = spare_room(training, factors_of(evidence.embedding))
    places = spare // 2 // (4 * len(SIGNALS))  # the other half is for working on them
    fitting = max(FEW_BUT_ENOUGH, (places - CANDIDATES * MOST_HELD_OUT) // SAMPLED)
    if fitting < wanted:
        logger.warning(
            "The ranker learns from %d seeds of %d, for lack of memory: see compute.memory_gb.",
            fitting,
            wanted,
        )
    return min(wanted, fitting)


def _divide(seeds: Tracks, most: int, evidence: Evidence, seed: int) -> tuple[Tracks, Tracks]:
    """Seeds to learn from, and seeds to judge by.

    One artist's tracks share their partners, so they stay on one side, or a network that had only
    memorised them would pass.
    """
    random, artists = np.random.default_rng(seed), evidence.groups("artist")
    seeds = random.permutation(seeds)[:most]
    seeds = seeds[np.argsort(random.random(artists.size)[artists.of_track[seeds]], kind="stable")]
    held = min(len(seeds) // HELD_OUT_ONE_IN, MOST_HELD_OUT)
    return seeds[held:], seeds[:held]


def _fixed_network(names: tuple[str, ...]) -> Network:
    weights = [SIGNALS[name].fixed_weight for name in names]
    return Network(np.array([*weights, FIXED_CONSTANT], np.float32))


def _importance(network: Network, held_out: Examples, names: tuple[str, ...]) -> dict[str, float]:
    """How far the logits within a list move apart when one signal is held at its mean."""
    signals = held_out.signals[:: max(1, len(held_out.signals) // IMPORTANCE_SEEDS)].copy()
    whole, sway = logits_of(network, signals), {}
    for row, name in enumerate(names):
        values = signals[:, row].copy()
        signals[:, row] = values.mean()
        sway[name] = float((logits_of(network, signals) - whole).std(axis=1).mean())
        signals[:, row] = values
    total = sum(sway.values())
    return {name: sway[name] / total for name in sorted(sway, key=lambda name: -sway[name])}
