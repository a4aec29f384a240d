"""The peak memory of a process, as Linux reports it."""

import re
from pathlib import Path


def peak_gigabytes(process: int | str = "self") -> float:
    """Of that program alone, where `getrusage` would count its parent too. 0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0
