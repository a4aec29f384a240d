"""Objects at s3:// addresses, with as much of a Path's manner as logs and exports need."""

import io
import os
import re
from collections.abc import Iterator
from configparser import RawConfigParser
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from pyarrow import fs

from itemrec_assets.project.errors import ItemrecError

CONNECT_SECONDS, SILENT_SECONDS, ATTEMPTS = 3, 30, 3
IDENTITY = ("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")

CREDENTIALS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and their rights."
REFUSED = "ACCESS_DENIED|ACCESS_KEY|SIGNATURE|TOKEN|AccessKey|Token|HTTP status 40[13]"
# By what the library says. Its own words are not shown, since a server may quote a key in them.
FAULTS = {
    "NO_SUCH_BUCKET": "there is no such bucket. Check its name, and AWS_ENDPOINT_URL.",
    "NETWORK_CONNECTION|TIMEOUT": "the server does not answer. Check AWS_ENDPOINT_URL.",
    "HTTP status 301|configured region": "the bucket is in another region. Set AWS_REGION.",
    REFUSED: f"the server refuses these credentials. {CREDENTIALS}",
    "NO_SUCH_KEY|RESOURCE_NOT_FOUND|Path does not exist": "it is no longer there. Run again.",
}


@dataclass(frozen=True)
class S3Path:
    key: PurePosixPath
    """The bucket comes first."""
    listed: tuple[int, int] | None = field(default=None, compare=False)
    """Its stamp, if it comes from a listing."""

    @classmethod
    def parse(cls, address: str) -> S3Path:
        if not re.fullmatch(r"s3://\w[\w.-]*(/.*)?", address):  # so it is not fit to be shown
            raise ItemrecError(
                "An S3 address is s3://BUCKET/KEY, with no server or password in it. Those come"
                " from AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        return cls(PurePosixPath(address.removeprefix("s3://")))

    def __str__(self) -> str:
        return f"s3://{self.key}"

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def suffix(self) -> str:
        return self.key.suffix

    @property
    def parts(self) -> tuple[str, ...]:
        return self.key.parts

    @property
    def parent(self) -> S3Path:
        return S3Path(self.key.parent if len(self.parts) > 1 else self.key)

    def resolve(self) -> S3Path:
        return self

    def exists(self) -> bool:
        return self._info().type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self._info().is_file

    def stamp(self) -> tuple[int, int]:
        return _stamp(self._info())

    def objects(self) -> list[S3Path]:
        """All those under this prefix. A fault is an error, and never an empty list."""
        with self._store() as store:
            below = fs.FileSelector(str(self.key), allow_not_found=True, recursive=True)
            found = [info for info in store.get_file_info(below) if info.is_file]
        if not found:
            self.require_bucket()
        return [S3Path(PurePosixPath(info.path), _stamp(info)) for info in found]

    def require_bucket(self) -> None:
        if not S3Path(PurePosixPath(self.parts[0])).exists():
            raise self._error("NO_SUCH_BUCKET")

    @contextmanager
    def open(self, buffer: int) -> Iterator[BinaryIO]:
        """Each request fetches `buffer` bytes or more."""
        with self._store() as store, store.open_input_file(str(self.key)) as stream:
            yield io.BufferedReader(stream, buffer)

    def upload(self, file: Path) -> None:
        """The object appears, or takes the old one's place, only once all of it has arrived."""
        with self._store() as store:
            local = fs.LocalFileSystem()
            fs.copy_files(
                str(file), str(self.key), source_filesystem=local, destination_filesystem=store
            )

    def _info(self) -> fs.FileInfo:
        with self._store() as store:
            return store.get_file_info(str(self.key))

    @contextmanager
    def _store(self) -> Iterator[fs.S3FileSystem]:
        try:
            yield _connect(endpoint_url(), hash(tuple(map(os.environ.get, IDENTITY))))
        except OSError as error:
            if "AWS Error" not in str(error) and f"exist '{self.key}'" not in str(error):
                raise  # of this machine, or of what the object holds
            raise self._error(str(error).replace(str(self.key), "")) from None

    def _error(self, words: str) -> ItemrecError:
        code = re.search(r"AWS Error (.*?) during", words)
        unknown = f"the server says {code[1] if code else 'no'}. Try again, or see its logs."
        cause = next((why for sign, why in FAULTS.items() if re.search(sign, words)), unknown)
        return ItemrecError(f"{self} cannot be used: {cause}")


def _stamp(info: fs.FileInfo) -> tuple[int, int]:
    """A listing may give a finer time than a look at one object does."""
    return info.size or 0, info.mtime_ns or 0


@cache
def _connect(endpoint: str | None, identity: int) -> fs.S3FileSystem:
    """The library finds the credentials itself. Another `identity` only connects anew."""
    if endpoint:  # many servers other than AWS's refuse an upload that ends in a checksum
        os.environ.setdefault("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    return fs.S3FileSystem(
        endpoint_override=endpoint,
        connect_timeout=CONNECT_SECONDS,
        request_timeout=SILENT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(ATTEMPTS),
        background_writes=False,  # which would hold a whole export in memory
    )


def endpoint_url() -> str | None:
    """Where AWS's own tools look for it. None is AWS itself."""
    env, config = os.environ, RawConfigParser(strict=False)
    if endpoint := env.get("AWS_ENDPOINT_URL_S3") or env.get("AWS_ENDPOINT_URL"):
        return endpoint
    config.read(Path(env.get("AWS_CONFIG_FILE", "~/.aws/config")).expanduser())
    profile = env.get("AWS_PROFILE", "default")
    section = profile if profile == "default" else f"profile {profile}"
    return config.get(section, "endpoint_url", fallback=None)
