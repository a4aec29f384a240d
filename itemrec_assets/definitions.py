"""What Dagster loads: the project that ITEMREC_PROJECT names, else the demo in ./data."""

import os
from pathlib import Path

import dagster as dg

from itemrec_assets.cli.demo_project import ensure_demo
from itemrec_assets.defs.build import build_defs
from itemrec_assets.project.layout import Project


@dg.definitions
def defs() -> dg.Definitions:
    named = os.environ.get("ITEMREC_PROJECT")
    return build_defs(Project.open(Path(named)) if named else ensure_demo(Path("data")))
