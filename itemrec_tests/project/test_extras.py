import shlex
import sys
import tomllib
from pathlib import Path

from itemrec_assets.project.extras import EXTRAS, install_advice


def test_the_advice_installs_what_each_extra_declares_into_this_environment():
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    for name in EXTRAS:
        wanted = declared["project"]["optional-dependencies"][name]
        libraries = [library.partition(">=")[0] for library in wanted]
        command = shlex.split(install_advice(name).split("`")[1])
        assert command[-len(libraries) :] == libraries and sys.executable in command
