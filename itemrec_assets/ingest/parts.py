"""Finds the user's files, here or on S3, and opens them through gzip, zstd and zip."""

import glob
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

import pyarrow as pa

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.s3 import S3Path

File = Path | S3Path

CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}
NOT_DATA = (
    ".*", "_*", "~*", "*~", "readme*", "license*", "thumbs.db", "desktop.ini", "*.tmp", "*.part",
    "*.partial", "*.crdownload", "*.crc", "*.md", "*.pdf", "*.html", "*.toml",
)  # fmt: skip
MAX_UNPACKING_RATIO = 200
ALWAYS_UNPACKED = 100_000_000
GLANCE, IN_BULK = 64_000, 16_000_000  # bytes to fetch from S3 at once


@dataclass(frozen=True)
class Part:
    """A file, or a member of a zip."""

    file: File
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

    @property
    def in_place(self) -> Path | None:
        """The file, if other readers can take it as it is."""
        return self.file if isinstance(self.file, Path) and not self.packed else None

    @property
    def keys(self) -> list[str]:
        """The folders above it that are named like month=5, which give Parquet a column."""
        return [] if self.packed else [name for name in self.file.parent.parts if "=" in name]

    @contextmanager
    def open(self, buffer: int = GLANCE) -> Iterator[BinaryIO]:
        """The unpacked bytes."""
        with _reading(self), self._open_packed(buffer) as stream:
            if self.codec:
                yield io.BufferedReader(pa.CompressedInputStream(stream, self.codec))
            else:
                yield stream

    @contextmanager
    def _open_packed(self, buffer: int) -> Iterator[BinaryIO]:
        file = self.file
        with file.open("rb") if isinstance(file, Path) else file.open(buffer) as stream:
            if self.member is None:
                yield stream
            else:
                with zipfile.ZipFile(stream) as archive, archive.open(self.member) as member:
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


def check_unpacked(file: File, size: int) -> None:
    if size > ALWAYS_UNPACKED and size > MAX_UNPACKING_RATIO * stamp(file)[0]:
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


def _is_zip(file: File) -> bool:
    return file.suffix.lower() == ".zip"


def _files_under(folder: Path, root: Path) -> Iterator[Path]:
    """Never descends from a project's folder, which holds the warehouse."""
    is_project = folder.resolve() == root.resolve() or (folder / "itemrec.toml").exists()
    for entry in folder.iterdir():
        if entry.is_file() and _is_data([entry.name]):
            yield entry
        elif entry.is_dir() and not is_project and not entry.name.startswith((".", "_")):
            yield from _files_under(entry, root)


def _objects_at(place: S3Path) -> Iterator[S3Path]:
    """As for files: an object, those under a prefix, or those at or under what a glob fits."""
    fixed = tuple(takewhile(lambda name: not glob.has_magic(name), place.parts))
    for found in S3Path(PurePosixPath(*fixed)).objects():
        rests = _after(place.parts[len(fixed) :], found.parts[len(fixed) :])
        if any(_is_data(rest or [found.name]) for rest in rests):
            yield found


def _after(pattern: Sequence[str], names: Sequence[str]) -> Iterator[Sequence[str]]:
    """What is left of a path, after each start of it that a glob fits."""
    if not pattern:
        yield names
        return
    first, is_deep = pattern[0], pattern[0] == "**"
    if is_deep:
        yield from _after(pattern[1:], names)
    if names and fnmatchcase(names[0], first) and (first[0] == "." or names[0][0] != "."):
        yield from _after(pattern if is_deep else pattern[1:], names[1:])


def is_address(path: str) -> bool:
    return bool(re.match(r"\w+://", path))


def locate(path: str, root: Path) -> Path:
    """A place that must be on disk."""
    if is_address(path):
        raise ItemrecError(
            f"A {path.partition(':')[0]}:// address cannot be used here. Logs, tables and exports"
            " may be at s3:// addresses; anything else must be on disk."
        )
    return root / Path(path).expanduser()


def place_of(path: str, root: Path) -> File:
    return S3Path.parse(path) if path.startswith("s3://") else locate(path, root)


def find_files(path: str, root: Path, include: Sequence[str] = ()) -> list[File]:
    """The files that a file name, folder or glob stands for. A zip counts as one file."""
    place = place_of(path, root)
    found: set[File]
    if place.is_file():
        return [place]
    if isinstance(place, S3Path):
        found = set(_objects_at(place))
    elif place.is_dir():
        found = set(_files_under(place, root))
    else:
        pattern = str(Path(path).expanduser())
        hits = [root / hit for hit in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
        found = {hit for hit in hits if hit.is_file() and _is_data([hit.name])}
        found.update(file for hit in hits if hit.is_dir() for file in _files_under(hit, root))
    wanted = (f for f in found if not include or _is_zip(f) or matches(f.name, include))
    return sorted(wanted, key=lambda file: file.parts)


def parts_of(file: File, include: Sequence[str] = ()) -> list[Part]:
    if not _is_zip(file):
        return [Part(file)]
    with Part(file).open() as stream, zipfile.ZipFile(stream) as archive:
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
        raise ItemrecError(f"No data file was found at {place_of(path, root)}. Check the path.")
    return parts


def stamp(file: File, anew: bool = False) -> tuple[int, int]:
    """Its size and time. Unless `anew`, an object's may be as they were when it was listed."""
    if isinstance(file, S3Path):
        return file.listed if file.listed and not anew else file.stamp()
    with _reading(Part(file)):
        status = file.stat()
    return status.st_size, status.st_mtime_ns
