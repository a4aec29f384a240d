"""The graph's database, which can be read and nothing else, whoever wrote the query."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.names import name_key

DATABASE = "graph.sqlite"
FACTS = "track_facts"
MAX_SECONDS = 20
MAX_ROWS = 5_000_000
MAX_VALUE_BYTES = 1_000_000
READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}

type Parameters = Sequence[object] | Mapping[str, object]


class GraphDatabase:
    """SQLite's own SQL reaches no file but by ATTACH or PRAGMA, and both are refused."""

    def __init__(self, folder: Path) -> None:
        address = f"{(folder / DATABASE).absolute().as_uri()}?mode=ro&immutable=1"
        try:
            self._db = sqlite3.connect(address, uri=True, check_same_thread=False)
            self._db.execute("SELECT 1 FROM entities LIMIT 1").fetchall()
        except sqlite3.Error as error:
            raise OSError(f"{DATABASE}: {error}") from error
        self._db.row_factory = sqlite3.Row
        self._db.create_function("name_key", 1, _key, deterministic=True)
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        self._db.set_authorizer(_only_reading)
        self._lock = threading.Lock()

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self._limited():
            return self._db.execute(sql, parameters).fetchall()

    def track_ids(self, sql: str) -> list[str]:
        """Runs a user's query, and returns its column `track_id`, or its only one, in order."""
        try:
            with self._limited():
                cursor = self._db.execute(sql)
                column = _id_column([name for name, *_ in cursor.description or ()])
                rows = cursor.fetchmany(MAX_ROWS + 1)
                cursor.close()
        except (sqlite3.Error, ValueError) as error:
            raise ItemrecError(_explained(error)) from None
        if len(rows) > MAX_ROWS:
            raise ItemrecError(f"The query gives over {MAX_ROWS:,} rows. Add DISTINCT or LIMIT.")
        return list(dict.fromkeys(str(row[column]) for row in rows if row[column] is not None))

    @contextmanager
    def _limited(self) -> Iterator[None]:
        with self._lock:
            deadline = time.monotonic() + MAX_SECONDS
            self._db.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            yield


def spellings(name: str) -> list[str]:
    """The keys to look a name up by: as given, with "The", and without."""
    key = name_key(name.encode(errors="replace").decode())
    return [key, f"the{key}", key[3:] if name.lower().startswith("the ") else key]


def _key(name: object) -> str | None:
    return None if name is None else name_key(str(name))


def _only_reading(action: int, *_: Any) -> int:
    return sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY


def _id_column(names: list[str]) -> int:
    if "track_id" in names:
        return names.index("track_id")
    if len(names) != 1:
        raise ItemrecError("A playlist's query must be a SELECT with a column named track_id.")
    return 0


def _explained(error: Exception) -> str:
    match getattr(error, "sqlite_errorname", None):
        case "SQLITE_INTERRUPT":
            return f"The query was stopped after {MAX_SECONDS} seconds. Make it narrower."
        case "SQLITE_AUTH":
            return "A playlist's query can only read. Write one SELECT."
    return (
        f"The query failed: {error}. Write one SELECT in SQLite's SQL, over entities, edges and "
        "tracks, or use a short form that `itemrec playlist --help` lists."
    )
