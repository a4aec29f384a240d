"""Writes that a crash cannot leave half done: build beside the target, then rename."""

import fnmatch
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UNFINISHED = ".unfinished-"

_mark = ""


@contextmanager
def marking_drafts(mark: str) -> Iterator[None]:
    """Names this process's drafts so that, if it is killed, `sweep` can delete just those."""
    global _mark
    _mark = mark
    try:
        yield
    finally:
        _mark = ""


def _beside(target: Path) -> Path:
    """A new hidden name that keeps the target's extension, by which writers pick a format."""
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f"{UNFINISHED}{_mark}{uuid.uuid4().hex[:8]}-{target.name}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing_file(target: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the target's place if the block succeeds."""
    draft = _beside(target)
    try:
        yield draft
        _flush(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """Yields an empty folder to fill. The target is only ever the old one, absent, or the new."""
    draft = _beside(target)
    draft.mkdir()
    try:
        yield draft
        for path in draft.rglob("*"):
            if path.is_file():
                _flush(path)
        remove_folder(target)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def link_file(file: Path, name: Path) -> None:
    """A second name for a file, which is safe since none is ever changed in place."""
    try:
        name.hardlink_to(file)
    except OSError:  # a file system without links
        shutil.copyfile(file, name)


def remove_folder(folder: Path) -> None:
    """Renames first, so that a crash never leaves part of a folder under its real name."""
    if folder.exists():
        shutil.rmtree(folder.rename(_beside(folder)))


def sweep(root: Path, mark: str = "") -> None:
    """Deletes what killed runs left under `root`. Call it only while holding the project's lock."""
    for folder, folders, files in os.walk(root):  # which lets other folders vanish meanwhile
        for name in fnmatch.filter(folders, f"{UNFINISHED}{mark}*"):
            shutil.rmtree(Path(folder, name))
        for name in fnmatch.filter(files, f"{UNFINISHED}{mark}*"):
            Path(folder, name).unlink(missing_ok=True)
