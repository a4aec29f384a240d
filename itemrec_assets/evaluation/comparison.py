"""All the models on one split: the paper's Table 1, and what belongs beside it."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from itemrec_assets.evaluation.audio import AudioComparison
from itemrec_assets.evaluation.figures import Figures, Seeds, bins_of, evaluate, seeds_of
from itemrec_assets.evaluation.samples import Sample, sample_neighbours, side_by_side
from itemrec_assets.evaluation.side_information import Contribution
from itemrec_assets.evaluation.similarity_functions import Bias, compare_functions
from itemrec_assets.interactions.splits import ENOUGH_PAIRS, Split
from itemrec_assets.models.similarity import Embedding, Similarity
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.progress import progress

FILE = "comparison.json"
SIDE_BY_SIDE = ("svd", "impl", "served")

type Loader = Callable[[str, Compute], Similarity]


class Pairs(BaseModel):
    """Distinct (seed, partner) pairs in the test period."""

    all: int
    played: int
    """Those whose partner was played before the cutoff, which recall_all covers."""
    warm: int
    """Those of two warm tracks, which MPR and recall_warm cover."""

    @classmethod
    def of(cls, split: Split) -> Pairs:
        return cls(all=split.all_pairs.nnz, played=split.pairs.nnz, warm=split.warm_pairs.nnz)


class Comparison(BaseModel):
    split: date
    synthetic: bool
    pairs: Pairs
    enough_data: bool
    seeds: int
    seeds_scored: int
    """Fewer than `seeds` where they were sampled."""
    ranks_sampled: bool
    """Whether MPR and recall_warm are from a sample of the seeds and their partners."""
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
    def read(cls, folder: Path) -> Comparison:
        return cls.model_validate_json((folder / FILE).read_bytes())

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(), encoding="utf-8")


class Scored(NamedTuple):
    figures: Figures
    samples: list[Sample]
    functions: dict[str, Bias]


def compare(models: Sequence[str], load: Loader, split: Split, /, **context: Any) -> Comparison:
    """Each model is a shard. `context` holds the fields that are not measured here."""
    seeds, scored = Seeds.of(split), {}
    results = split.training.compute.map(partial(score_model, load, split, seeds), models)
    for name, result in zip(models, results, strict=True):
        scored[name] = result
        progress(f"Scored {name}")
    edges, sizes = np.unique(bins_of(split.training.counts[seeds.warm]), return_counts=True)
    return Comparison(
        pairs=Pairs.of(split),
        enough_data=split.warm_pairs.nnz >= ENOUGH_PAIRS,
        seeds=len(seeds_of(split.pairs)),
        seeds_scored=len(seeds.all),
        ranks_sampled=bool(seeds.partners),
        bins=dict(zip(edges.tolist(), sizes.tolist(), strict=True)),
        models={name: result.figures for name, result in scored.items()},
        similarity_functions=scored["itemx"].functions,
        samples=side_by_side([scored[name].samples for name in SIDE_BY_SIDE if name in scored]),
        **context,
    )


def score_model(load: Loader, split: Split, seeds: Seeds, name: str, compute: Compute) -> Scored:
    model, split = load(name, compute), split.on(compute)
    return Scored(
        evaluate(model, split, seeds),
        sample_neighbours({name: model}, split.training) if name in SIDE_BY_SIDE else [],
        compare_functions(model, split) if name == "itemx" and isinstance(model, Embedding) else {},
    )
