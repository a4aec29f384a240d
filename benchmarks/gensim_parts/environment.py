"""gensim has no build for Python 3.14, so its scripts run in an environment of their own."""

import subprocess
import sys
from functools import cache
from pathlib import Path

PYTHON, LIBRARIES = "3.13", ("gensim", "pandas", "pyarrow")
UV = sys.executable, "-m", "uv", "--quiet"


@cache
def script(name: str) -> tuple[Path, Path]:
    """The command that runs one. The first call installs what it needs."""
    folder = Path(sys.prefix) / "gensim"
    subprocess.run([*UV, "venv", "--allow-existing", "--python", PYTHON, folder], check=True)
    install = "pip", "install", "--compile-bytecode", "--python", folder, *LIBRARIES
    subprocess.run([*UV, *install], check=True)
    return folder / "bin" / "python", Path(__file__).with_name(f"{name}.py")
