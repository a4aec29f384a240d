"""Runs kernels side by side on Python threads, which leaves no pool behind to break a fork."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor


def map_threads[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> list[Result]:
    """Results in the tasks' order. Keep tasks short: an interrupt waits for those under way."""
    if threads == 1:
        return [work(task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


def spans(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
