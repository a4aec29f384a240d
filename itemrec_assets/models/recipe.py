"""The one interface behind which every model is trained and tuned."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.similarity import Similarity
from itemrec_assets.project.settings import ModelSettings

type Parameters = Mapping[str, Any]
"""Plain JSON values."""


class Between(NamedTuple):
    """A range to search: of whole numbers if both ends are."""

    low: float
    high: float
    log: bool = False


class OneOf(NamedTuple):
    choices: tuple[str | float | bool, ...]


class Fit(NamedTuple):
    similarity: Similarity
    losses: tuple[float, ...] = ()
    """The mean loss of each epoch, for models that have one."""


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    fit: Callable[[Training, ModelSettings, Parameters], Fit]
    kind: type[Similarity]
    """What `fit` gives, and so what loads it again."""
    defaults: Parameters = field(default_factory=dict)
    space: Mapping[str, Between | OneOf] = field(default_factory=dict)
    """What tuning may try for the parameters that it searches."""
    keeps_histories: bool = False
    """What it stores holds listeners' tracks, unnamed, so it goes when a user is forgotten."""
    version: str = "1"
    """Raise it when a change to the code should make stored models stale."""
