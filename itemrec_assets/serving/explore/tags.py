"""Which tags are worth showing. "favourite" may be the commonest, but it tells nothing."""

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.project.directions import unit
from itemrec_assets.serving.arrays import NONE, Floats, Numbers, best_first
from itemrec_assets.serving.catalogue import Named
from itemrec_assets.serving.explore.exhibits import Map
from itemrec_assets.serving.model import Model

COLOURS = 12
CANDIDATES = 100
REGIONS = 16  # a side


def groups_of(named: Named, track: int) -> Numbers:
    """A track's artists or tags."""
    groups = named.tracks
    return groups.offsets.searchsorted(np.flatnonzero(groups.members == track), "right") - 1


def tags_of(model: Model, track: int) -> Numbers:
    """First those that lean the track's way: a tag that anything may have leans no way at all."""
    tags = model.catalogue.tags
    if not len(own := groups_of(tags, track)):
        return own
    sizes = np.diff(tags.tracks.offsets)
    common = best_first(sizes, CANDIDATES)
    usual = np.average(unit(tags.vectors[common]), axis=0, weights=sizes[common])
    leaning = (unit(tags.vectors[own]) - usual) @ (unit(model.vectors[track]) - usual)
    return own[np.argsort(-leaning * np.log1p(sizes[own]), kind="stable")]


def telling_tags(tags: Named, stored: Map) -> tuple[Numbers, Numbers]:
    """The few that best tell the map's regions apart, and each of its tracks' place among them."""
    common = best_first(np.diff(tags.tracks.offsets), CANDIDATES)
    tag_of = np.full(len(stored.tracks), NONE)
    if not len(common) or not len(tag_of):
        return common[:0], tag_of
    has = np.array([np.isin(stored.tracks, tags.tracks[tag]) for tag in common.tolist()])
    tagged = np.flatnonzero(has.any(axis=0))
    has, cells = has[:, tagged], np.round(stored.in_unit_square()[tagged] * (REGIONS - 1))
    worth = has * _lifts(has, (cells.real * REGIONS + cells.imag).astype(int))
    chosen: list[int] = []
    best = np.zeros(len(tagged), np.float32)
    while len(chosen) < COLOURS and (gains := (worth - best).clip(0).sum(axis=1)).any():
        chosen.append(int(gains.argmax()))
        best = np.maximum(best, worth[chosen[-1]])
    if chosen:
        fitting = np.where(has[chosen], worth[chosen], -np.inf).argmax(axis=0)
        tag_of[tagged] = np.where(has[chosen].any(axis=0), fitting, NONE)
    return common[chosen], tag_of


def _lifts(has: NDArray[np.bool_], regions: Numbers) -> Floats:
    """Tags x tracks: how much commoner the tag is in the track's region than over the whole map."""
    counts = np.array([np.bincount(regions[row], minlength=REGIONS**2) for row in has])
    local = counts / np.bincount(regions, minlength=REGIONS**2).clip(1)
    overall = counts.sum(axis=1, keepdims=True) / max(1, len(regions))
    return (local - overall).astype(np.float32)[:, regions]
