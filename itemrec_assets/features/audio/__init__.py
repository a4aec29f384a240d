"""From audio files to numbers. Nothing here trains, so serving may use it for a query."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]  # float32, which arithmetic keeps though its type stubs do not
