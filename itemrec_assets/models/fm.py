"""The paper's latent factor model (section 2.3): a factorization machine on co-occurrences."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from itemrec_assets.models.kernels.adagrad import Rates, latent_rows, randomize
from itemrec_assets.models.kernels.factorization import (
    Features,
    Model,
    Objective,
    scratch_for,
    train,
)
from itemrec_assets.models.kernels.runs import Chunk, Pairs
from itemrec_assets.models.kernels.sampling import alias_table, generator
from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.project.compute import machine_cores

RUN_LENGTH, BLOCK = 8, 32
INITIAL_NORM = 0.1
START, BIAS_RATE, NEGATIVE_TOUCH = 1.0, 0.3, 0.0
COMMON_SHARE = 1 / 16
ROWS_A_TASK = 1 << 14


@dataclass(eq=False)
class FactorizationMachine:
    """Learns a vector for each track from co-occurrence counts and side information."""

    factors: int = 150
    negatives: int = 5
    epochs: int = 3
    threads: int | None = None
    seed: int = 0
    loss: Literal["logistic", "squared"] = "logistic"
    l2: float = 0.05
    l2_bias: float = 0.01
    exponent: float = 0.75
    learning_rate: float = 0.5
    share_negatives: bool = True
    vectors: np.ndarray = field(init=False, repr=False)
    losses: list[float] = field(init=False, repr=False)

    def fit(
        self,
        cooccurrences: Any,
        features: Any = None,
        on_epoch: Callable[[int, float], object] | None = None,
    ) -> Self:
        counts = sparse.csr_array(cooccurrences, dtype=np.float32)
        counts.sum_duplicates()
        tracks = counts.shape[0]
        side = sparse.csr_array((tracks, 0) if features is None else features, dtype=np.float32)
        threads = self.threads or machine_cores()
        longest, block = (RUN_LENGTH, BLOCK) if self.share_negatives else (1, 1)
        pairs = Pairs(counts, longest)
        sizes = np.diff(counts.indptr)
        use = (side != 0).T @ sizes
        order = np.argsort(-use, kind="stable")
        side = side[:, order]
        table = Features(
            side.indptr.astype(np.int64),
            side.indices.astype(np.int32),
            side.data,
            int((use >= COMMON_SHARE * counts.nnz).sum()),
        )
        model = Model(*(latent_rows(n, self.factors) for n in (tracks, tracks, side.shape[1])))
        chosen = np.flatnonzero(sizes)
        map_threads(
            lambda s: randomize(
                model.tracks,
                chosen[s],
                self.factors,
                INITIAL_NORM,
                generator(self.seed, 0, s.start),
            ),
            spans(len(chosen), ROWS_A_TASK),
            threads,
        )
        negatives = self.negatives if self.loss == "logistic" else 0
        objective = Objective(
            self.loss == "logistic",
            negatives,
            alias_table(pairs.occurrences**self.exponent),
            np.float32(pairs.occurrences.sum() / counts.nnz),
            np.float32(NEGATIVE_TOUCH),
        )
        rates = Rates(*np.float32([self.learning_rate, self.l2, self.l2_bias, START, BIAS_RATE]))

        def learn(epoch: int, task: tuple[int, Chunk]) -> float:
            scratch = scratch_for(model, table, block, longest * negatives)
            return train(
                model,
                table,
                task[1],
                objective,
                rates,
                scratch,
                generator(self.seed, epoch, task[0]),
            )

        self.losses = []
        for epoch in range(1, self.epochs + 1):
            chunks = enumerate(pairs.chunks(generator(self.seed, epoch)), 1)
            loss = sum(map_threads(partial(learn, epoch), chunks, threads))
            self.losses.append(loss / counts.nnz / (1 + negatives))
            if on_epoch:
                on_epoch(epoch, self.losses[-1])
        t, c, f = (rows.array[:, : self.factors] for rows in model)
        self.vectors = t + c + side @ f
        return self
