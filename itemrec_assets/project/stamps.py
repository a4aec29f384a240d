"""The record, kept in each asset's folder, of what it was built from and what it holds."""

import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.settings import FORMAT
from itemrec_assets.project.sql import parquet

STAMP = "stamp.json"
SHARD_NUMBER = re.compile(r"-\d{4,}(?=\.parquet$)")  # as in listens-00003.parquet


class Stamp(BaseModel):
    format: int = FORMAT
    inputs: dict[str, str]
    """A version for the code, each setting and each upstream asset, as they were."""
    version: str
    """A digest of the contents. Where a rebuild gives the same, nothing downstream is redone."""
    skipped: str | None = None
    """Why the data could not support this asset, which then holds nothing."""
    overrides: dict[str, Any] = {}
    """A run config's values that took the place of settings. The next plain run undoes them."""
    facts: dict[str, Any] = {}
    """What the Dagster UI shows of it."""

    @classmethod
    def read(cls, folder: Path) -> Stamp | None:
        try:
            stored = json.loads((folder / STAMP).read_bytes())
        except FileNotFoundError, json.JSONDecodeError:
            return None  # so it is built again
        if stored["format"] > FORMAT:
            raise ItemrecError(f"{folder} was written by a newer itemrec. Upgrade itemrec.")
        return cls.model_validate(stored)

    def write(self, folder: Path) -> None:
        (folder / STAMP).write_text(self.model_dump_json(), encoding="utf-8")


def digest(value: object) -> str:
    encoded = json.dumps(to_jsonable_python(value), sort_keys=True).encode()
    return hashlib.sha256(encoded).hexdigest()[:16]


def content_digest(folder: Path, compute: Compute) -> str:
    """Tables count by their rows: not by their order, nor by how they are cut into shards."""
    parts: dict[str, object] = {}
    tables: dict[str, list[Path]] = defaultdict(list)
    for path in filter(Path.is_file, folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".parquet":
            tables[SHARD_NUMBER.sub("", name)].append(path)
        else:
            with path.open("rb") as file:
                parts[name] = hashlib.file_digest(file, "sha256").hexdigest()
    if tables:
        with compute.duckdb() as db:
            for name, shards in tables.items():
                rows = f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM {parquet(shards)}"
                parts[name] = db.execute(rows).fetchall()
    return digest(parts)
