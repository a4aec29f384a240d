"""The peak memory of a process, as Linux reports it."""

import re
from pathlib import Path


def peak_gigabytes() -> float:
    """Of this program alone: `getrusage` would count the parent that started it too."""
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e9
