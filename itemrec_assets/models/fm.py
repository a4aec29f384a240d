"""The paper's latent factor model (section 2.3): a factorization machine on co-occurrences."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np

from itemrec_assets.models.kernels.adagrad import Rates, initialize, latent_rows
from itemrec_assets.models.kernels.factorization import Model, Objective, sum_vectors, train
from itemrec_assets.models.kernels.matrices import Features, read_counts, read_features
from itemrec_assets.models.kernels.runs import Chunk, Pairs, PairSource
from itemrec_assets.models.kernels.sampling import alias_table, generator
from itemrec_assets.models.kernels.scratch import Scratch
from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.project.compute import machine_cores

RUN_LENGTH, BLOCK = 8, 32
"""Pairs in a run, and runs that share a pool of negatives."""
TRACKS_A_TASK = 1 << 14

WHOLE_NUMBERS = {
    "factors": (1, 1024),
    "negatives": (1, 1000),
    "epochs": (1, math.inf),
    "threads": (1, math.inf),
    "seed": (0, math.inf),
}
NUMBERS = {"l2": (0, 1e6), "l2_bias": (0, 1e6), "exponent": (0, 2), "learning_rate": (1e-6, 100)}


@dataclass(eq=False)
class FactorizationMachine:
    """Learns a vector for each track from co-occurrence counts and side information.

    One thread and one seed give one model, bit for bit. Bad input raises ValueError.
    """

    factors: int = 150
    _: KW_ONLY
    negatives: int = 5
    """Drawn for each pair by the logistic loss. The squared loss draws none."""
    epochs: int = 3
    threads: int = field(default_factory=machine_cores)
    seed: int = 0
    loss: Literal["logistic", "squared"] = "logistic"
    l2: float = 0.05
    """The penalty on a vector, each time that an observed pair touches it."""
    l2_bias: float = 0.01
    exponent: float = 0.75
    """Negatives are drawn in proportion to a context's count to this power."""
    learning_rate: float = 0.4
    share_negatives: bool = True
    """False takes one pair at a time with fresh negatives, which is several times slower."""

    vectors: np.ndarray = field(init=False, repr=False)
    """After `fit`: tracks x factors, the sum of each track's track, context and feature vectors."""
    losses: list[float] = field(init=False, repr=False)
    """After `fit`: each epoch's weighted mean loss an example, without the penalties."""

    def __post_init__(self) -> None:
        self._check_settings()

    def fit(
        self,
        cooccurrences: Any,
        features: Any = None,
        on_epoch: Callable[[int, float], object] | None = None,
    ) -> Self:
        """Train afresh on SciPy sparse matrices: tracks x contexts, and tracks x features.

        `on_epoch` is given each epoch's number, from 1, and its loss.
        """
        self._check_settings()
        pairs = Pairs(read_counts(cooccurrences), RUN_LENGTH if self.share_negatives else 1)
        return self.fit_pairs(pairs, features, on_epoch)

    def fit_pairs(
        self,
        pairs: PairSource,
        features: Any = None,
        on_epoch: Callable[[int, float], object] | None = None,
    ) -> Self:
        """The same from any source of pairs, such as shards on disk."""
        side = read_features(features, pairs.of_track)
        objective = self._objective(pairs)
        model = self._initial_model(pairs, side, objective)
        self.losses = []
        for epoch in range(1, self.epochs + 1):
            self.losses.append(self._epoch(epoch, model, side, pairs, objective))
            if on_epoch:
                on_epoch(epoch, self.losses[-1])
        self.vectors = self._final_vectors(model, side)
        return self

    def _check_settings(self) -> None:
        for ranges, kind, noun in (WHOLE_NUMBERS, Integral, "whole "), (NUMBERS, Real, ""):
            for name, (least, most) in ranges.items():
                value = getattr(self, name)
                if not (isinstance(value, kind) and least <= float(value) <= most):
                    span = f"from {least:g} " + (f"to {most:g}" if most < math.inf else "up")
                    raise ValueError(f"{name} must be a {noun}number {span}, not {value!r}")
        if self.loss not in ("logistic", "squared"):
            raise ValueError(f"loss must be 'logistic' or 'squared', not {self.loss!r}")

    def _initial_model(self, pairs: PairSource, side: Features, objective: Objective) -> Model:
        """Noise for what the pairs will train. The rest is zero, and adds nothing at the end."""
        tracks, factors = len(pairs.of_track), int(self.factors)
        model = Model(*(latent_rows(count, factors) for count in (tracks, tracks, side.columns)))
        # Equation 2 has no intercept. Unless the biases start at the base rate, the vectors
        # spend themselves on it, and any feature, even noise, gets drawn in to help.
        base = (
            -math.log(objective.negatives)
            if objective.logistic
            else math.log2(objective.mean_count)
        )

        def start(span: slice) -> None:
            state = generator(self.seed, 0, span.start)
            seeds = span.start + np.flatnonzero(pairs.of_track[span])
            contexts = span.start + np.flatnonzero(pairs.occurrences[span])
            initialize(model.tracks, seeds, factors, 0.0, state)
            initialize(model.contexts, contexts, factors, base, state)

        map_threads(start, spans(tracks, TRACKS_A_TASK), self.threads)
        return model

    def _objective(self, pairs: PairSource) -> Objective:
        logistic, occurrences = self.loss == "logistic", pairs.occurrences
        return Objective(
            logistic=logistic,
            negatives=int(self.negatives) if logistic else 0,
            noise=alias_table(np.where(occurrences > 0, occurrences**self.exponent, 0)),
            mean_count=np.float32(occurrences.sum() / pairs.of_track.sum()),
        )

    def _epoch(
        self, epoch: int, model: Model, side: Features, pairs: PairSource, objective: Objective
    ) -> float:
        rates = Rates(*map(np.float32, (self.learning_rate, self.l2, self.l2_bias)))
        block = BLOCK if self.share_negatives else 1
        pool = pairs.longest_run * objective.negatives

        def learn(task: tuple[int, Chunk]) -> float:
            number, chunk = task
            scratch = Scratch.empty(model.tracks.width, block, pool, side.common)
            state = generator(self.seed, epoch, number)
            return train(model, side, chunk, objective, rates, scratch, state)

        losses: list[float] = []
        for chunks in pairs.epoch(generator(self.seed, epoch, 0)):
            losses += map_threads(learn, enumerate(chunks, len(losses) + 1), self.threads)
        return sum(losses) / (int(pairs.of_track.sum()) * (1 + objective.negatives))

    def _final_vectors(self, model: Model, side: Features) -> np.ndarray:
        vectors = np.empty((len(model.tracks.array), self.factors), np.float32)

        def finish(span: slice) -> None:
            sum_vectors(model, side, span.start, span.stop)
            vectors[span] = model.tracks.array[span, : self.factors]

        map_threads(finish, spans(len(vectors), TRACKS_A_TASK), self.threads)
        return vectors
