"""Where Dagster keeps its record of a project's runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock
from sqlalchemy.exc import OperationalError

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.layout import Project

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
        with FileLock(home / ".opening"):  # two processes must not create its tables at once
            instance = dg.DagsterInstance.from_config(str(home))
        with instance:
            yield instance
    except OperationalError as error:
        raise ItemrecError(
            f"Dagster cannot keep its record of runs for {home}: {error.orig}. If the disk is full,"
            " free some space and run again."
        ) from None
