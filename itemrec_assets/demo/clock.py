"""The log's fixed calendar. Times are milliseconds since its first midnight, in UTC."""

import numpy as np

START = np.datetime64("2024-01-01")
SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def days_in(months: int) -> int:
    """The length of a log of whole months."""
    end = (START.astype("datetime64[M]") + np.timedelta64(months, "M")).astype("datetime64[D]")
    return int((end - START).astype(np.int64))
