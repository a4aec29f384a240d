"""What each group of side information adds to `itemx`, on validation data."""

import logging

from pydantic import BaseModel

from itemrec_assets.evaluation.figures import Figures
from itemrec_assets.evaluation.tuning import Trial, try_parameters
from itemrec_assets.interactions.splits import Split
from itemrec_assets.models.itemx import ITEMX, groups_of
from itemrec_assets.project.settings import ModelSettings

logger = logging.getLogger(__name__)

NOISE = 0.001  # of merit, so a tenth of a percent
# The creator is all that places a new release, and validation has too few to show what it is worth.
LEAST_GAIN = {"creator": -0.01}


class Contribution(BaseModel):
    group: str
    kept: bool
    present: Figures
    absent: Figures


def weigh_groups(validation: Split, settings: ModelSettings) -> list[Contribution]:
    """From the default groups, switches each in turn, and keeps the switch if the model gains.

    A choice stands while the next is weighed, so of two groups that say the same, one stays.
    """

    def trial(features: set[str]) -> Trial:
        parameters = {**ITEMX.defaults, "features": sorted(features)}
        return try_parameters(ITEMX, parameters, validation, settings)

    groups = groups_of(validation.training)
    used = set(groups) & set(ITEMX.defaults["features"])
    standing = trial(used)
    contributions = []
    for group in groups:
        switched = trial(used ^ {group})
        present, absent = (standing, switched) if group in used else (switched, standing)
        kept = present.merit - absent.merit > LEAST_GAIN.get(group, NOISE)
        used, standing = (used | {group}, present) if kept else (used - {group}, absent)
        logger.info("  Side information: %s %s", "keeping" if kept else "leaving out", group)
        contributions.append(
            Contribution(group=group, kept=kept, present=present.figures, absent=absent.figures)
        )
    return contributions
