"""The models side by side, as the talk sets SVD beside WALS."""

import numpy as np

from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import descending


def rival_lists(model: Model, seed: int, n: int) -> dict[str, list[Hit]]:
    """By cosine, under the rules of any list. A model that does not know the seed is left out."""
    rules, seeds = Rules(), np.array([seed])
    allowed, lists = rules.allowed(model, seeds), {}
    for name, rival in model.exhibits.rivals.items():
        if (cosines := rival.cosines(seed)) is not None:
            kept = allowed[rival.tracks]
            ranking = descending(rival.tracks[kept], cosines[kept])
            lists[name] = Lineup(model.catalogue, rules.caps, barred=seeds).fill(ranking, n).hits()
    return lists
