"""The talk's three similarity functions on one embedding: recall, and the bias to popularity."""

import numpy as np
from pydantic import BaseModel

from itemrec_assets.evaluation.figures import Seeds
from itemrec_assets.evaluation.ranks import TOP
from itemrec_assets.evaluation.recall import figures_of_lists
from itemrec_assets.interactions.splits import Split
from itemrec_assets.models.lists import Lists, top_of_rows
from itemrec_assets.models.similarity import Embedding, blocks
from itemrec_assets.project.directions import lengths_of
from itemrec_assets.project.similarity import FUNCTIONS, similarity

SCORES = 300_000_000


class Bias(BaseModel):
    recall_all: float
    popularity: float
    """The mean number of listeners of a recommended track."""


def compare_functions(embedding: Embedding, split: Split) -> dict[str, Bias]:
    """On a sample of the seeds, the same for each function."""
    candidates = np.flatnonzero(split.training.played)
    seeds = Seeds.of(split, max(500, SCORES // len(candidates))).all
    lengths = lengths_of(embedding.vectors)
    columns = embedding.vectors[candidates].T
    parts: dict[str, list[Lists]] = {function: [] for function in FUNCTIONS}
    for some in blocks(seeds, len(candidates)):
        products = embedding.vectors[some] @ columns
        for function in FUNCTIONS:
            scores = similarity(function, products, lengths[some, None], lengths[candidates])
            parts[function].append(top_of_rows(scores, TOP + 1))

    def bias(lists: Lists) -> Bias:
        figures = figures_of_lists(lists.renumbered(candidates).without(seeds).tracks, split, seeds)
        return Bias(
            recall_all=figures.recall_all.mean(), popularity=float(np.nanmean(figures.popularity))
        )

    return {function: bias(Lists.stack(parts[function])) for function in FUNCTIONS}
