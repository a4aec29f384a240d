"""All the models on one split: the paper's Table 1, and what belongs beside it."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from itemrec_assets.evaluation.audio import AudioComparison
from itemrec_assets.evaluation.figures import Figures, Seeds, bins_of, evaluate, seeds_of
from itemrec_assets.evaluation.samples import Sample, sample_neighbours
from itemrec_assets.evaluation.side_information import Contribution
from itemrec_assets.evaluation.similarity_functions import Bias, compare_functions
from itemrec_assets.interactions.splits import ENOUGH_PAIRS, Split
from itemrec_assets.models.similarity import Embedding, Similarity
from itemrec_assets.project.progress import progress

FILE = "comparison.json"
SIDE_BY_SIDE = ("svd", "impl", "served")


class Pairs(BaseModel):
    """Distinct (seed, partner) pairs in the test period."""

    all: int
    played: int
    """Those whose partner was played before the cutoff, which recall_all covers."""
    warm: int
    """Those of two warm tracks, which MPR and recall_warm cover."""

    @classmethod
    def of(cls, split: Split) -> "Pairs":
        return cls(all=split.all_pairs.nnz, played=split.pairs.nnz, warm=split.warm_pairs.nnz)


class Comparison(BaseModel):
    split: date
    synthetic: bool
    pairs: Pairs
    enough_data: bool
    seeds: int
    seeds_scored: int
    """Fewer than `seeds` where they were sampled."""
    bins: dict[int, int]
    """The number of warm seeds scored in each bin."""
    models: dict[str, Figures]
    similarity_functions: dict[str, Bias]
    samples: list[Sample]
    skipped: dict[str, str] = {}
    parameters: dict[str, dict[str, Any]] = {}
    side_information: list[Contribution] = []
    audio: AudioComparison | None = None

    @classmethod
    def read(cls, folder: Path) -> "Comparison":
        return cls.model_validate_json((folder / FILE).read_bytes())

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(), encoding="utf-8")


def compare(
    models: Mapping[str, Callable[[], Similarity]], split: Split, /, **context: Any
) -> Comparison:
    """Loads and scores a model on each thread. `context` holds the fields not measured here."""
    seeds, figures = Seeds.of(split), {}
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(split.training.compute.threads) as pool:
        itemx = models["itemx"]()
        assert isinstance(itemx, Embedding)
        functions = pool.submit(compare_functions, itemx, split)
        loaders = {**models, "itemx": lambda: itemx}
        scored = pool.map(lambda load: evaluate(load(), split, seeds), loaders.values())
        for name, result in zip(models, scored, strict=True):
            figures[name] = result
            progress(f"Scored {name}")
    shown = {name: models[name]() for name in SIDE_BY_SIDE if name in models}
    edges, sizes = np.unique(bins_of(split.training.counts[seeds.warm]), return_counts=True)
    return Comparison(
        pairs=Pairs.of(split),
        enough_data=split.warm_pairs.nnz >= ENOUGH_PAIRS,
        seeds=len(seeds_of(split.pairs)),
        seeds_scored=len(seeds.all),
        bins=dict(zip(edges.tolist(), sizes.tolist(), strict=True)),
        models=figures,
        similarity_functions=functions.result(),
        samples=sample_neighbours(shown, split.training),
        **context,
    )
