"""The demo: a project over a synthetic log."""

from pathlib import Path

from filelock import FileLock

from itemrec_assets.cli.new_project import make_project
from itemrec_assets.demo.generate import DEFAULT_EVENTS, write_demo
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.project.toml import FILE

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
        files = write_demo(root / INPUT, events=events, seed=seed)
        paths = {name: path.relative_to(root).as_posix() for name, path in vars(files).items()}
        logs, knowledge = [paths.pop("events")], {"paths": [paths.pop("knowledge")]}
        settings = {
            "synthetic": True,
            "catalogue": paths,
            "knowledge": knowledge,
            "tuning": {"trials": TRIALS},
        }
        return make_project(root, logs, settings).project
