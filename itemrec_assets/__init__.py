"""itemrec turns listening logs into "more like this", radio and search."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from itemrec_assets.models.fm import FactorizationMachine
    from itemrec_assets.serving.recommender import Recommender

__all__ = ["FactorizationMachine", "Recommender"]

# Imported on first use, so that a query never pays for the trainer, nor the trainer for serving.
_HOMES = {"FactorizationMachine": "models.fm", "Recommender": "serving.recommender"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
