"""The demo: a project over a synthetic log."""

import logging
from pathlib import Path

from filelock import FileLock

from itemrec_assets.cli.new_project import make_project
from itemrec_assets.demo.generate import DEFAULT_EVENTS, write_demo
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.extras import has_extra, install_advice
from itemrec_assets.project.layout import Project
from itemrec_assets.project.toml import FILE

logger = logging.getLogger(__name__)

INPUT = "synthetic"
TRIALS = 2


def ensure_demo(root: Path, events: int = DEFAULT_EVENTS, seed: int = 0) -> Project:
    """Opens the demo in `root`, making it first if it is not there."""
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock-demo"):  # Dagster's server and daemon may both come at once
        if (root / FILE).exists():
            project = Project.open(root)
            if not project.settings.synthetic:
                raise ItemrecError(
                    f"{root} holds a project that is not a demo. Name another folder."
                )
            return project
        if not (clips := has_extra("audio")):
            logger.info("The demo leaves out its audio clips. %s", install_advice("audio"))
        files = vars(write_demo(root / INPUT, events=events, seed=seed, clips=clips))
        paths = {name: path.relative_to(root).as_posix() for name, path in files.items() if path}
        logs, knowledge = [paths.pop("events")], {"paths": [paths.pop("knowledge")]}
        settings = {
            "synthetic": True,
            "audio": {"folder": paths.pop("audio", None)},
            "catalogue": paths,
            "knowledge": knowledge,
            "tuning": {"trials": TRIALS},
        }
        make_project(root, logs, settings)
        return Project.open(root)
