"""The optional libraries, and the command that installs those that are missing."""

import shlex
import sys
from importlib.util import find_spec

from itemrec_assets.project.errors import ItemrecError

EXTRAS = {"audio": ("soundfile", "soxr", "tinytag"), "cluster": ("cloudpickle", "distributed")}
PURPOSES = {"audio": "Reading audio files", "cluster": "compute.scheduler"}


def has_extra(name: str) -> bool:
    return all(map(find_spec, EXTRAS[name]))


def install_advice(name: str) -> str:
    """Names the libraries and not itemrec, which may have come from a clone, a wheel or a URL."""
    with_pip = [sys.executable, "-m", "pip", "install"]
    with_uv = ["uv", "pip", "install", "--python", sys.executable]  # its environments have no pip
    command = shlex.join([*(with_pip if find_spec("pip") else with_uv), *EXTRAS[name]])
    return f"Install the [{name}] extra with `{command}`."


def require_extra(name: str) -> None:
    if not has_extra(name):
        raise ItemrecError(
            f"{PURPOSES[name]} needs libraries that are missing. {install_advice(name)}"
        )
