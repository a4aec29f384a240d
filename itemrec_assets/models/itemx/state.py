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
from itemrec_assets.models.itemx.evidence import Evidence
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.kernels.threads import spans
from itemrec_assets.models.recipe import Parameters
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.settings import ModelSettings

FILE = "itemx-state.parquet"
FORMAT = 1
ROWS_AT_ONCE = 1 << 14
DUE = "due"
REPLAY = 0.02  # of a full training, for the listens that the state has seen

logger = logging.getLogger(__name__)


def recipe_of(settings: ModelSettings, parameters: Parameters) -> str:
    """Rows trained by one recipe are no start for another."""
    chosen = {**parameters, "features": sorted(parameters["features"])}
    return json.dumps([FORMAT, settings.factors, settings.seed, chosen], sort_keys=True)


def save_state(
    folder: Path,
    recipe: str,
    design: Design,
    rows: Sequence[Rows],
    training: Training,
    evidence: Evidence,
) -> None:
    """One row per trained feature: its name, its row in each view, and a track's mass."""
    masses = pl.DataFrame({"name": _track_names(training), "mass": evidence.mass})
    names = design.names.to_frame("name").join(masses, "name", "left", maintain_order="left")
    views = (pl.Series(f"view_{i}", view.array) for i, view in enumerate(rows))
    table = names.with_columns(views).lazy().filter(pl.Series(design.heard))
    metadata = {"recipe": recipe, "until": str(training.last_heard)}
    with replacing_file(folder / FILE) as draft:
        table.sink_parquet(
            draft, compression="uncompressed", row_group_size=ROWS_AT_ONCE, metadata=metadata
        )


@dataclass(frozen=True)
class State:
    table: pl.LazyFrame
    until: int
    """The time of the last listen that it has seen."""

    @classmethod
    def load(cls, folder: Path, recipe: str, training: Training) -> State | None:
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
        return cls(pl.scan_parquet(path, glob=False), int(metadata["until"]))

    def restore(self, design: Design, rows: Sequence[Rows]) -> None:
        """A feature that is new, or that nobody plays any longer, keeps its first row."""
        wanted = design.names.to_frame("name").with_row_index("place").filter(design.heard)
        names = self.table.select("name").collect()
        places = names.join(wanted, "name", "left", maintain_order="left")["place"]
        places = places.cast(pl.Int64).fill_null(-1)
        for span in spans(len(places), 8 * ROWS_AT_ONCE):
            stored, some = self.table[span].collect(), places[span].to_numpy()
            for i, view in enumerate(rows):
                view.array[some[some >= 0]] = stored[f"view_{i}"].to_numpy()[some >= 0]

    def mark_due(self, training: Training, evidence: Evidence) -> None:
        """Gives shards the weights that are DUE: all of a later listen's, and little of the rest.

        A listen that came late, or became a positive, shows only as a gain in its track's mass,
        and so is spread over the track's entries.
        """
        names = _track_names(training).to_frame("name")
        masses = self.table.select("name", "mass").collect()
        before = names.join(masses, "name", "left", maintain_order="left")["mass"].fill_null(0)
        gain = (evidence.mass - before.to_numpy()).astype(np.float64)
        for shard in evidence.shards:
            later = shard["later"]
            gain -= np.bincount(shard["tracks"][later], shard["weights"][later], len(training))
        shares = (REPLAY + gain / evidence.mass.clip(1e-9)).clip(REPLAY, 1).astype(np.float32)
        for shard in evidence.shards:
            due = np.where(shard["later"], np.float32(1), shares[shard["tracks"]])
            shard.save(**{DUE: shard["weights"] * due})


def _track_names(training: Training) -> pl.Series:
    return f"{OWN}:" + training.tracks["track_id"]
