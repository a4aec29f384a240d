"""Where Dagster keeps its record of a project's runs."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock
from sqlalchemy import Engine, event
from sqlalchemy.exc import OperationalError

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.layout import Project

MOST_KEPT_OPEN = 16  # each run has a database of its own
CONFIGURATION = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    # A backfill's runs would only wait for each other on the project's lock.
    tag_concurrency_limits:
      - key: dagster/backfill
        limit: 1
"""


def dagster_home(project: Project) -> Path:
    """DAGSTER_HOME where it is set, so that a stock deployment sees the CLI's runs too."""
    if home := os.environ.get("DAGSTER_HOME"):
        return Path(home)
    if not (file := project.dagster_home / "dagster.yaml").exists():
        with replacing_file(file) as draft:
            draft.write_text(CONFIGURATION)
    return project.dagster_home


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    home = dagster_home(project)
    try:
        with keeping_sqlite_open():
            with FileLock(home / ".opening"):  # two processes must not create its tables at once
                instance = dg.DagsterInstance.from_config(str(home))
            with instance:
                yield instance
    except OperationalError as error:
        raise ItemrecError(
            f"Dagster cannot keep its record of runs for {home}: {error.orig}. If the disk is full,"
            " free some space and run again."
        ) from None


@contextmanager
def keeping_sqlite_open() -> Iterator[None]:
    """Dagster connects anew for each event, and waits for the disk as it commits and as it closes.

    With a second connection open, and a write-ahead log, neither wait is needed: a power cut can
    lose the last events, but does not damage the file.
    """
    keepers: dict[str, sqlite3.Connection] = {}

    def connected(connection: object, record: object) -> None:
        if not isinstance(connection, sqlite3.Connection):
            return
        connection.execute("PRAGMA synchronous = NORMAL")
        _, _, file = connection.execute("PRAGMA database_list").fetchone()
        if file not in keepers:
            connection.execute("PRAGMA journal_mode = WAL")
            keepers[file] = sqlite3.connect(file, check_same_thread=False)
            keepers[file].execute("PRAGMA schema_version").fetchall()
        if len(keepers) > MOST_KEPT_OPEN:
            keepers.pop(next(iter(keepers))).close()

    event.listen(Engine, "connect", connected)
    try:
        yield
    finally:
        event.remove(Engine, "connect", connected)
        for keeper in keepers.values():
            keeper.close()
