"""The published folder: immutable versions, a pointer to the current one, and withdrawn tracks.

format           the layout's number
current          the name of the version being served
versions/v0007/  one model, never changed once written
withdrawn.json   ids left out of every version's answers
histories/       what each user has heard
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import remove_folder, replacing_file

FORMAT = 1
PUBLISHED = "published"
MANIFEST = "manifest.json"
VERSION_NAME = re.compile(r"v\d+")

type Mark = tuple[int, int, int] | None


class Published:
    """Any number of processes may read the folder while others change it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pointer = folder / "current"
        self._withdrawn = folder / "withdrawn.json"
        self._stamp = folder / "format"
        if self._stamp.is_file():
            self._check_format(self._stamp.read_text().strip())

    @classmethod
    def find(cls, folder: Path) -> Published:
        """From a project's folder, or from the published folder itself."""
        return cls(folder if (folder / "format").is_file() else folder / PUBLISHED)

    def current(self) -> str | None:
        try:
            name = self._pointer.read_text().strip()
        except FileNotFoundError:
            return None
        return name if (self.folder / "versions" / name).exists() else None

    def require_current(self) -> str:
        if version := self.current():
            return version
        raise ItemrecError(
            f"{self.folder} holds no published model. Run `itemrec run` to make one,"
            " or name another project with -C."
        )

    def versions(self) -> list[str]:
        """Oldest first."""
        names = (path.name for path in (self.folder / "versions").glob("v*"))
        return sorted(filter(VERSION_NAME.fullmatch, names), key=lambda name: int(name[1:]))

    def path(self, version: str) -> Path:
        if version not in (versions := self.versions()):
            known = ", ".join(versions) or "none"
            raise ItemrecError(f"{self.folder} has no version {version!r}. It has: {known}.")
        return self.folder / "versions" / version

    def next_path(self) -> Path:
        """Where a new version goes. Hold the lock `release` until it is there."""
        last = max((int(name[1:]) for name in self.versions()), default=0)
        return self.folder / "versions" / f"v{last + 1:04}"

    def manifest(self, version: str) -> dict[str, Any]:
        manifest: dict[str, Any] = json.loads((self.path(version) / MANIFEST).read_bytes())
        self._check_format(str(manifest["format"]))
        return manifest

    def switch(self, version: str) -> None:
        with self.lock("current"):
            self.manifest(version)
            _replace(self._pointer, f"{version}\n")

    def prune(self, keep: int) -> list[str]:
        """Removes all but the newest `keep` versions and the current one. Returns those removed.

        A server maps a version's files when it opens them, so it reads on after they are unlinked.
        """
        with self.lock("current"):
            # The newest always stays, so that its name is never given to another.
            old = [name for name in self.versions()[: -max(keep, 1)] if name != self.current()]
            for name in old:
                remove_folder(self.path(name))
        return old

    def withdrawn(self) -> list[str]:
        advice = "Mend it: it must be a JSON list of track ids, each in quotes."
        try:
            ids = json.loads(self._withdrawn.read_bytes())
        except FileNotFoundError:
            return []
        except ValueError as error:
            raise ItemrecError(f"{self._withdrawn} cannot be read ({error}). {advice}") from error
        if not (isinstance(ids, list) and all(isinstance(each, str) for each in ids)):
            raise ItemrecError(f"{self._withdrawn} cannot be read. {advice}")
        return ids

    def withdraw(self, track_ids: Iterable[str]) -> None:
        with self.lock("withdrawn"):
            self._set_withdrawn({*self.withdrawn(), *track_ids})

    def restore(self, track_ids: Iterable[str]) -> None:
        """Undoes `withdraw`."""
        with self.lock("withdrawn"):
            self._set_withdrawn(set(self.withdrawn()) - set(track_ids))

    def marks(self) -> tuple[Mark, Mark]:
        """Cheap values that change with the current version, and with the withdrawn tracks."""
        return _mark(self._pointer), _mark(self._withdrawn)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Makes the writers of one part take turns. Readers never wait."""
        from filelock import FileLock  # slow to import, and queries never write

        (self.folder / ".locks").mkdir(parents=True, exist_ok=True)
        if not self._stamp.exists():
            _replace(self._stamp, f"{FORMAT}\n")
        with FileLock(self.folder / ".locks" / name):
            yield

    def _set_withdrawn(self, track_ids: set[str]) -> None:
        _replace(self._withdrawn, json.dumps(sorted(track_ids), indent=0))

    def _check_format(self, stamp: str) -> None:
        if not stamp.isdecimal() or int(stamp) > FORMAT:
            raise ItemrecError(
                f"{self.folder} is in format {stamp}, from a newer release of itemrec; this one"
                f" reads up to format {FORMAT}. Upgrade itemrec."
            )


def _replace(path: Path, text: str) -> None:
    with replacing_file(path) as draft:
        draft.write_text(text)
        # The file system's clock ticks in milliseconds: too coarse to tell two quick changes apart.
        os.utime(draft, ns=(time.time_ns(),) * 2)


def _mark(path: Path) -> Mark:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
