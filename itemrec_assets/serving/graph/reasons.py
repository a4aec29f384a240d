"""Explains a recommendation by the most telling fact that it shares with its seed."""

from itemrec_assets.serving.arrays import NONE
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.model import Model

SHARED = {
    "member": "a member",
    "writer": "a writer",
    "producer": "a producer",
    "label": "a label",
    "place": "an origin",
    "genre": "a genre",
}


def explained(model: Model, hits: list[Hit], seed: int | None = None) -> list[Hit]:
    """Adds to each hit's reason. Without `seed`, each is compared with its own `because`."""
    if not len(model.facts.members) or (seed is not None and not len(model.facts[seed])):
        return hits
    catalogue = model.catalogue
    tracks = catalogue.tracks(hit.track_id for hit in hits).tolist()
    if seed is not None:
        facts, label = set(model.facts[seed].tolist()), catalogue.describe(seed).artist
        for hit, track in zip(hits, tracks, strict=True):
            hit.reason = _shared(model, track, seed, facts, f" with {label}" if label else "")
        return hits
    for hit, track in zip(hits, tracks, strict=True):
        if hit.because and (liked := catalogue.ids.get(hit.because)) is not None:
            shared = _shared(model, track, liked, set(model.facts[liked].tolist()), "")
            hit.reason = "; ".join(filter(None, [hit.reason, shared]))
    return hits


def _shared(model: Model, track: int, seed: int, facts: set[int], whom: str) -> str | None:
    common, artists = facts.intersection(model.facts[track].tolist()), model.catalogue.artist_of
    # Two tracks of one artist share nearly everything, which explains nothing.
    if not common or artists[track] == artists[seed] != NONE:
        return None
    role, _, name = model.fact_names[min(common)].partition(":")
    return f"shares {SHARED[role]}{whom}: {name}"
