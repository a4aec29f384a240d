"""Runs the `itemrec` command as a user does, in a process of its own."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.memory import peak_gigabytes
from itemrec_assets.project.markdown import Figure

ITEMREC = sys.executable, "-m", "itemrec_assets.cli"
FIXED = "--set", "tuning.seconds=0"
SECONDS_A_LOOK = 0.02


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak of resident memory."""

    @classmethod
    def of(cls, parts: list[Cost]) -> Cost:
        """Of one after another."""
        return cls(sum(part.seconds for part in parts), max(part.gigabytes for part in parts))

    @property
    def cells(self) -> tuple[Figure, Figure]:
        return Figure(f"{self.seconds:,.1f}"), Figure(f"{self.gigabytes:.1f}")


def itemrec(*words: object) -> str:
    command = [*ITEMREC, *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def cost_of(*command: object, env: dict[str, str] | None = None) -> Cost:
    began, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=env) as process:
        while process.poll() is None:
            peak = max(peak, peak_gigabytes(process.pid))
            time.sleep(SECONDS_A_LOOK)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - began, peak)


def seconds_to_run(root: Path, *words: object) -> float:
    return cost_of(*ITEMREC, "-C", root, "run", *words).seconds


def json_of(root: Path, command: str) -> Any:
    return json.loads(itemrec("-C", root, command, "--json"))
