"""How kernels are compiled: without the GIL, without allocation, and once for each machine.

A kernel allocates nothing and returns no array; its caller passes scratch space in. That spares
every array argument its atomic reference count.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from itemrec_assets.project.machine_code import can_be_kept

IMPORT = re.compile(r"^from (itemrec_assets\S*) import", re.MULTILINE)
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # Numba's cache watches only the function's own file, so the others go into its name.
    sources = sorted(imported_sources(function.__module__, set()))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    function.__qualname__ += f"_{digest.hexdigest()[:8]}"
    return numba.njit(cache=can_be_kept(), nogil=True, **OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call, into its callers."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)(function)


def imported_sources(module: str, found: set[Path]) -> set[Path]:
    """The module's file, and those that it imports from within this package, at any depth."""
    source = Path(getattr(sys.modules.get(module), "__file__", ""))
    if source.is_file() and source not in found:
        found.add(source)
        for imported in IMPORT.findall(source.read_text("utf-8")):
            imported_sources(imported, found)
    return found
