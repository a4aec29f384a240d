"""Runs the `itemrec` command as a user does, in a process of its own."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def itemrec(*words: object) -> str:
    command = [sys.executable, "-m", "itemrec_assets.cli", *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds_to_run(root: Path, *words: object) -> float:
    began = time.perf_counter()
    itemrec("-C", root, "run", *words)
    return time.perf_counter() - began


def json_of(root: Path, command: str) -> Any:
    return json.loads(itemrec("-C", root, command, "--json"))
