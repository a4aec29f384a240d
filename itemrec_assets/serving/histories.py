"""What each user has heard: a SQLite row a user, outside the versions so that it can be erased."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.project.files import replacing_file, sweep
from itemrec_assets.serving.arrays import keys_of
from itemrec_assets.serving.versions import Published

# A track is held as the key of its id, which means the same in every version.
LISTEN = np.dtype(
    [("key", "<u8"), ("last_played", "<i8"), ("plays", "<i4"), ("skipped", "?"), ("positive", "?")]
)
type Listens = NDArray[np.void]


def write_histories(published: Published, histories: Iterable[tuple[str, Listens]]) -> int:
    """Replaces every history by these, each with its user's id. Returns their number."""
    path = _database(published)
    with (
        published.lock("histories"),
        replacing_file(path) as draft,
        closing(sqlite3.connect(draft)) as db,
    ):
        db.executescript(
            """PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            PRAGMA secure_delete = ON;
            CREATE TABLE histories (user BLOB NOT NULL, listens BLOB NOT NULL)"""
        )
        rows = ((_user_key(user_id), listens.tobytes()) for user_id, listens in histories)
        count = db.executemany("INSERT INTO histories VALUES (?, ?)", rows).rowcount
        # Last, so that it is one sort and not a write at a random place for each user.
        db.execute("CREATE UNIQUE INDEX histories_by_user ON histories (user)")
        db.commit()
        # A killed `forget_history` leaves a journal, which must not be played into the new file.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    return count


def read_history(published: Published, user_id: str) -> Listens | None:
    """In the order last played."""
    if not _database(published).exists():
        return None
    with closing(_connect(published)) as db:
        found = db.execute("SELECT listens FROM histories WHERE user = ?", [_user_key(user_id)])
        row = found.fetchone()
    return np.frombuffer(row[0], LISTEN) if row else None


def only_history(published: Published) -> Listens | None:
    """None unless there is just one user."""
    if not _database(published).exists():
        return None
    with closing(_connect(published)) as db:
        rows = db.execute("SELECT listens FROM histories LIMIT 2").fetchall()
    return np.frombuffer(rows[0][0], LISTEN) if len(rows) == 1 else None


def liked(track_ids: Sequence[str]) -> Listens:
    """A history that a caller passes in. A repeated id counts once, at its last place."""
    keys = keys_of(dict.fromkeys(reversed(track_ids)))[::-1]
    listens = np.zeros(len(keys), LISTEN)
    listens["key"], listens["positive"] = keys, True
    return listens


def forget_history(published: Published, user_id: str) -> bool:
    """Overwrites a user's history on disk. Returns whether there was one."""
    path = _database(published)
    if not path.parent.exists():
        return False
    with published.lock("histories"):
        sweep(path.parent)  # a killed run's draft holds the history too
        if not path.exists():
            return False
        with closing(_connect(published)) as db, db:
            db.execute("PRAGMA secure_delete = ON")
            deleted = db.execute("DELETE FROM histories WHERE user = ?", [_user_key(user_id)])
            return deleted.rowcount > 0


def _database(published: Published) -> Path:
    return published.folder / "histories" / "histories.sqlite"


def _connect(published: Published) -> sqlite3.Connection:
    """Never creates the file, and opens it read-only where it is write-protected."""
    return sqlite3.connect(f"{_database(published).absolute().as_uri()}?mode=rw", uri=True)


def _user_key(user_id: str) -> bytes:
    """A digest, so that the file names nobody."""
    return sha256(user_id.encode(errors="surrogatepass")).digest()[:16]
