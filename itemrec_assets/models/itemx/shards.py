"""Some people's weighed listens, on disk, so that a log of any length takes little memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.cosine_pairs import Entries


@dataclass(frozen=True)
class Shard:
    folder: Path

    def save(self, **arrays: NDArray[Any]) -> None:
        self.folder.mkdir(exist_ok=True)
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Mapped: a change goes to the file, and the memory is given back once it is dropped."""
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r+"))

    def entries(self) -> Entries:
        return Entries._make(self[name] for name in Entries._fields)
