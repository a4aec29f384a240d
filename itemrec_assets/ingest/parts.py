"""Finds the user's files, and opens them through gzip, zstd and zip."""

import glob
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

import pyarrow as pa

from itemrec_assets.project.errors import ItemrecError

CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}
NOT_DATA = (
    ".*", "_*", "~*", "*~", "readme*", "license*", "thumbs.db", "desktop.ini", "*.tmp", "*.part",
    "*.partial", "*.crdownload", "*.crc", "*.md", "*.pdf", "*.html", "*.toml",
)  # fmt: skip
MAX_UNPACKING_RATIO = 200
ALWAYS_UNPACKED = 100_000_000


@dataclass(frozen=True)
class Part:
    """A file, or a member of a zip."""

    file: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.file}/{self.member}" if self.member else str(self.file)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.file.name

    @property
    def codec(self) -> str | None:
        return CODECS.get(Path(self.name).suffix.lower())

    @property
    def packed(self) -> bool:
        return bool(self.member or self.codec)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The unpacked bytes."""
        with _reading(self), self._open_packed() as stream:
            if self.codec:
                yield io.BufferedReader(pa.CompressedInputStream(stream, self.codec))
            else:
                yield stream

    @contextmanager
    def _open_packed(self) -> Iterator[BinaryIO]:
        if self.member is None:
            with self.file.open("rb") as stream:
                yield stream
        else:
            with zipfile.ZipFile(self.file) as archive, archive.open(self.member) as member:
                yield cast(BinaryIO, member)


@contextmanager
def _reading(part: Part) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno and not error.filename:
            raise  # a fault of the machine, such as a full disk, and not of the file
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise ItemrecError(
            f"{part} cannot be read: {cause}. Let it finish being written, or fetch it again."
        ) from None


def check_unpacked(file: Path, size: int) -> None:
    if size > ALWAYS_UNPACKED and size > MAX_UNPACKING_RATIO * file.stat().st_size:
        raise ItemrecError(
            f"{file} unpacks to more than {MAX_UNPACKING_RATIO} times its size, which is the "
            "limit. If you trust it, unpack it yourself and give the unpacked files."
        )


def matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def _is_data(relative: Sequence[str]) -> bool:
    *folders, name = relative
    if any(folder.startswith((".", "_")) for folder in folders):
        return False
    return name.lower().startswith(".scrobbler") or not matches(name, NOT_DATA)


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _files_under(folder: Path, root: Path) -> Iterator[Path]:
    """Never descends from a project's folder, which holds the warehouse."""
    is_project = folder.resolve() == root.resolve() or (folder / "itemrec.toml").exists()
    for entry in folder.iterdir():
        if entry.is_file() and _is_data([entry.name]):
            yield entry
        elif entry.is_dir() and not is_project and not entry.name.startswith((".", "_")):
            yield from _files_under(entry, root)


def locate(path: str, root: Path) -> Path:
    return root / Path(path).expanduser()


def find_files(path: str, root: Path, include: Sequence[str] = ()) -> list[Path]:
    """The files that a file name, folder or glob stands for. A zip counts as one file."""
    place = locate(path, root)
    if place.is_file():
        return [place]
    if place.is_dir():
        found = set(_files_under(place, root))
    else:
        pattern = str(Path(path).expanduser())
        hits = [root / hit for hit in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
        found = {hit for hit in hits if hit.is_file() and _is_data([hit.name])}
        found.update(file for hit in hits if hit.is_dir() for file in _files_under(hit, root))
    return sorted(f for f in found if not include or _is_zip(f) or matches(f.name, include))


def parts_of(file: Path, include: Sequence[str] = ()) -> list[Part]:
    if not _is_zip(file):
        return [Part(file)]
    with _reading(Part(file)), zipfile.ZipFile(file) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and _is_data(PurePosixPath(member.filename).parts)
            if not include or matches(PurePosixPath(member.filename).name, include)
        ]
    if any(member.flag_bits & 1 for member in members):
        raise ItemrecError(f"{file} needs a password. Unpack it, and give the folder.")
    check_unpacked(file, sum(member.file_size for member in members))
    return [Part(file, name) for name in sorted(member.filename for member in members)]


def find_parts(path: str, root: Path) -> list[Part]:
    """Everything readable at a path that must exist."""
    parts = [part for file in find_files(path, root) for part in parts_of(file)]
    if not parts:
        raise ItemrecError(f"No data file was found at {locate(path, root)}. Check the path.")
    return parts


def stamp(file: Path) -> tuple[int, int]:
    """Changes when the file does."""
    with _reading(Part(file)):
        status = file.stat()
    return status.st_size, status.st_mtime_ns
