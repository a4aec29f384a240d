"""What `init` calls: looks at the user's files and spells out how to read them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from itemrec_assets.project.sources import CatalogueSettings, EventSource


def recognise_events(
    path: str, root: Path, overrides: Mapping[str, Any]
) -> tuple[EventSource, ...]:
    return (EventSource(**{"path": path, **overrides}),)


def recognise_catalogue(settings: CatalogueSettings, root: Path) -> CatalogueSettings:
    return settings
