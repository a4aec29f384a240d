"""What a warm start needs of a trained model. It goes by names of features, and names no person."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.itemx.design import OWN, Design
from itemrec_assets.models.itemx.evidence import Evidence, Floats
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.recipe import Parameters
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.settings import ModelSettings

FILE = "itemx-state.parquet"
FORMAT = 1
REPLAY = 0.02  # of a full training, for the listens that the state has seen

logger = logging.getLogger(__name__)


def recipe_of(settings: ModelSettings, parameters: Parameters) -> str:
    """Rows trained by one recipe are no start for another."""
    chosen = {**parameters, "features": sorted(parameters["features"])}
    return json.dumps([FORMAT, settings.factors, settings.seed, chosen], sort_keys=True)


@dataclass(frozen=True)
class State:
    table: pl.DataFrame
    """One row per trained feature: its name, its row in each view, and a track's mass."""
    until: int
    """The time of the last listen that it has seen."""

    @classmethod
    def of(
        cls, design: Design, rows: Sequence[Rows], training: Training, evidence: Evidence
    ) -> "State":
        columns = {f"view_{i}": view.array[design.heard] for i, view in enumerate(rows)}
        table = pl.DataFrame({"name": design.names.filter(design.heard), **columns})
        masses = pl.DataFrame({"name": _track_names(training), "mass": evidence.mass})
        until = training.last_heard
        return cls(table.join(masses, on="name", how="left", maintain_order="left"), until)

    def save(self, folder: Path, recipe: str) -> None:
        metadata = {"recipe": recipe, "until": str(self.until)}
        with replacing_file(folder / FILE) as draft:
            self.table.write_parquet(draft, compression="uncompressed", metadata=metadata)

    @classmethod
    def load(cls, folder: Path, recipe: str, training: Training) -> "State | None":
        """None, with the reason in the log, unless the folder holds a sound start."""
        path = folder / FILE
        if not path.exists():
            logger.info("itemx starts afresh: %s holds no state", folder)
            return None
        with path.open("rb") as file:
            metadata = pl.read_parquet_metadata(file)
        if metadata.get("recipe") != recipe:
            logger.info("itemx starts afresh: its settings have changed")
            return None
        if int(metadata["until"]) > training.last_heard:
            logger.info("itemx starts afresh: the state has seen later events than these")
            return None
        return cls(pl.read_parquet(path, glob=False), int(metadata["until"]))

    def restore(self, design: Design, rows: Sequence[Rows]) -> None:
        """A feature that is new, or that nobody plays any longer, keeps its first row."""
        wanted = design.names.to_frame("name").with_row_index("place").filter(design.heard)
        found = wanted.join(self.table.select("name").with_row_index("row"), on="name")
        for i, view in enumerate(rows):
            stored = self.table[f"view_{i}"].to_numpy()
            view.array[found["place"].to_numpy()] = stored[found["row"].to_numpy()]

    def due(self, training: Training, evidence: Evidence) -> Floats:
        """Each entry's share of a full training: all of it for a later listen, and little else.

        A listen that came late, or became a positive, shows only as a gain in its track's mass,
        and so is spread over the track's entries.
        """
        _, tracks, _, weights = evidence.entries
        later = training.listens.seconds > self.until
        names = _track_names(training).to_frame("name")
        before = names.join(
            self.table.select("name", "mass"), "name", "left", maintain_order="left"
        )
        explained = np.bincount(tracks[later], weights[later], len(training))
        gain = evidence.mass - before["mass"].fill_null(0).to_numpy() - explained
        due = (REPLAY + gain / evidence.mass.clip(1e-9)).clip(REPLAY, 1).astype(np.float32)[tracks]
        due[later] = 1
        return due


def _track_names(training: Training) -> pl.Series:
    return f"{OWN}:" + training.tracks["track_id"]
