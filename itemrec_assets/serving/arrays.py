"""The few shapes in which a version is stored: .npy files that are mapped, not read."""

from collections.abc import Iterable
from hashlib import blake2b
from mmap import PAGESIZE
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Numbers = NDArray[np.integer]
type Floats = NDArray[Any]  # float32, which arithmetic keeps though its type stubs do not
type Mask = NDArray[np.bool_]
NONE = -1


def save(folder: Path, name: str, array: NDArray[Any]) -> None:
    np.save(folder / f"{name}.npy", np.ascontiguousarray(array), allow_pickle=False)


def mapped(folder: Path, name: str) -> NDArray[Any]:
    # As a plain array, since indexing np.memmap runs Python code.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))


def touch_pages(holder: object) -> None:
    """Reads a byte from each page of the arrays that an object and its parts have mapped."""
    for part in list(getattr(holder, "__dict__", {}).values()):
        if isinstance(part, np.ndarray | memoryview):
            np.asarray(part).reshape(-1).view(np.uint8)[::PAGESIZE].sum()
        else:
            touch_pages(part)


def keys_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """64-bit hashes that are the same in every version, release and machine."""
    digests = (blake2b(t.encode(errors="replace"), digest_size=8).digest() for t in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def best_first(scores: Floats, n: int) -> Numbers:
    """The places of the n highest scores. Ties go to the earlier place, whatever n is."""
    if n >= len(scores):
        return np.argsort(-scores, kind="stable")
    places = np.flatnonzero(scores >= np.partition(scores, -n)[-n])
    return places[np.argsort(-scores[places], kind="stable")[:n]]


class Groups:
    """A list of numbers for each row, such as each artist's tracks."""

    def __init__(self, folder: Path, name: str) -> None:
        self.offsets, self.members = mapped(folder, f"{name}.offsets"), mapped(folder, name)

    @staticmethod
    def write(folder: Path, name: str, rows: Numbers, members: Numbers, count: int) -> None:
        """From (row, member) pairs. Each row keeps its members in the order given."""
        save(folder, f"{name}.offsets", np.append(0, np.bincount(rows, minlength=count).cumsum()))
        save(folder, name, members[np.argsort(rows, kind="stable")].astype(np.int32))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Numbers:
        return self.members[self.offsets[row] : self.offsets[row + 1]]


class Texts:
    """A string for each row."""

    def __init__(self, folder: Path, name: str) -> None:
        self._offsets, self._bytes = mapped(folder, f"{name}.offsets"), mapped(folder, name).data

    @staticmethod
    def write(folder: Path, name: str, texts: Iterable[str]) -> None:
        encoded = [text.encode() for text in texts]
        save(folder, f"{name}.offsets", np.cumsum([0, *map(len, encoded)]))
        save(folder, name, np.frombuffer(b"".join(encoded), np.uint8))

    def __getitem__(self, row: int) -> str:
        return str(self._bytes[self._offsets[row] : self._offsets[row + 1]], "utf-8")

    def take(self, rows: Numbers) -> list[str]:
        spans = zip(self._offsets[rows].tolist(), self._offsets[rows + 1].tolist(), strict=True)
        return [str(self._bytes[start:end], "utf-8") for start, end in spans]


class Lookup:
    """From a string to its row."""

    def __init__(self, folder: Path, name: str) -> None:
        self._keys, self._rows = mapped(folder, f"{name}.keys"), mapped(folder, f"{name}.rows")

    @staticmethod
    def write(folder: Path, name: str, texts: Iterable[str]) -> None:
        keys = keys_of(texts)
        order = np.argsort(keys)
        save(folder, f"{name}.keys", keys[order])
        save(folder, f"{name}.rows", order.astype(np.int32))

    def rows(self, keys: NDArray[np.uint64]) -> Numbers:
        """NONE for a key that is not here."""
        if not len(self._keys):
            return np.full(len(keys), NONE)
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._rows[places], NONE)

    def get(self, text: str) -> int | None:
        row = int(self.rows(keys_of([text]))[0])
        return None if row == NONE else row
