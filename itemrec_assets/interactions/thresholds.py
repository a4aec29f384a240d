"""Choosing filters for a log that is too small for the paper's."""

from collections.abc import Mapping
from typing import Any

from itemrec_assets.interactions.filters import filter_positives
from itemrec_assets.interactions.positives import Log, merge_positives
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.settings import PositiveSettings

# Each gives up more of the paper's guard against noise, to keep more of the log:
# who a listener is, full listens for a positive, tracks a listener, listeners a track.
LADDER = (
    ("user", 1, 5, 5),
    ("session", 1, 5, 5),
    ("session", 1, 3, 3),
    ("session", 1, 2, 2),
    ("user", 1, 2, 2),
    ("session", 1, 2, 1),
    ("user", 1, 2, 1),
)
KEYS = ("listener", "min_full_listens", "min_tracks_per_user", "min_users_per_track")

# The paper's filters stand if they keep these shares of the positives and of all listens.
SHARE_OF_POSITIVES, SHARE_OF_LISTENS = 0.25, 0.05
LADDER_SHARE_OF_LISTENS = 0.4


def choose_thresholds(log: Log, fixed: Mapping[str, Any], compute: Compute) -> PositiveSettings:
    """The strictest filters that keep enough of the log. The keys in `fixed` never change."""
    paper = PositiveSettings.model_validate(fixed)
    of_positives, best_share = _shares_kept(log, paper, compute)
    if of_positives >= SHARE_OF_POSITIVES and best_share >= SHARE_OF_LISTENS:
        return paper
    best, tried = paper, {paper}
    for rung in LADDER:
        settings = PositiveSettings.model_validate({**dict(zip(KEYS, rung, strict=True)), **fixed})
        if settings in tried:
            continue
        tried.add(settings)
        if (share := _shares_kept(log, settings, compute)[1]) > best_share:
            best, best_share = settings, share
        if best_share >= LADDER_SHARE_OF_LISTENS:
            break
    return best


def _shares_kept(log: Log, settings: PositiveSettings, compute: Compute) -> tuple[float, float]:
    with compute.scratch_folder() as folder:
        merge_positives(log, settings, folder, compute)
        try:
            funnel = filter_positives(folder, log.catalogue, settings, 0, folder, compute)
        except NotFeasible:
            return 0, 0
    listens, positives, kept, _ = (step.rows for step in funnel)
    return kept / positives, kept / listens
