"""Every query through Python, HTTP, the command line and the page, beside what each costs idle.

python -m benchmarks.interfaces [PROJECT ...]    a demo and a synthetic catalogue if none is named
"""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import httpx
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from benchmarks.commands import ITEMREC, itemrec
from benchmarks.serving_parts import synthetic
from benchmarks.serving_parts.load import serving
from benchmarks.serving_parts.questions import QUERIES, Fields, Query, questions
from benchmarks.serving_parts.timing import milliseconds
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.serving.arrays import best_first
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.versions import Published

DEMO = "--seed", 7, "--events", 100_000
TRACKS = 200_000
IN_PROCESS, COLD, IN_BROWSER = 100, 3, 5  # questions of each query
HEADINGS = "Python p50", "Python p95", "HTTP p50", "HTTP p95", "cold command p50", "page p50"
SHOW = """hash => new Promise(done => {
    const main = document.querySelector("main");
    new MutationObserver(() => main.ariaBusy === "false" && requestAnimationFrame(done))
        .observe(main, {attributeFilter: ["aria-busy"]});
    location.hash = hash;
})"""

type Show = Callable[[str], None]


@contextmanager
def browser(address: str) -> Iterator[Show | None]:
    """Yields a function that draws a view, or None where there is no Chromium."""
    if not (chromium := shutil.which("chromium")):
        yield None
        return
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
        turns = count()
        page.goto(address)
        page.wait_for_selector("main h1")

        def show(view: str) -> None:
            page.evaluate(SHOW, f"#/{view}&turn={next(turns)}")  # the same URL would draw nothing
            assert not page.get_by_role("alert").count(), f"{view} was refused"

        yield show


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def idle(music: Recommender, client: httpx.Client, show: Show | None) -> list[float | None]:
    """An exact scan of the vectors, /health, importing NumPy, and a view that asks nothing."""
    vectors = music.model().vectors
    rows = range(min(len(vectors), IN_PROCESS // 5))
    return [
        *milliseconds(lambda row: best_first(vectors @ vectors[row], 20), rows),
        *milliseconds(client.get, ["/health"] * IN_PROCESS),
        milliseconds(partial(run, sys.executable, "-c"), ["import numpy"] * COLD)[0],
        show and milliseconds(show, ["search?"] * IN_BROWSER)[0],
    ]


def timed(
    query: Query, asked: list[Fields], music: Recommender, client: httpx.Client, show: Show | None
) -> list[float | None]:
    def by_http(fields: Fields) -> None:
        client.get(f"/{query.name}", params=fields).raise_for_status()

    def by_command(fields: Fields) -> None:
        run(*ITEMREC, "-C", music.published.folder, *query.command(fields))

    def by_page(fields: Fields) -> None:
        show(f"{query.view}?{urlencode(query.shown(fields), doseq=True)}")

    method = getattr(music, query.name.replace("-", "_"))
    return [
        *milliseconds(lambda fields: method(**fields), asked),
        *milliseconds(by_http, asked),
        milliseconds(by_command, asked[:COLD])[0] if query.name != "suggest" else None,
        milliseconds(by_page, asked[:IN_BROWSER])[0] if show and query.view else None,
    ]


def report(folder: Path) -> str:
    music = Recommender.open(folder)
    music.model().preload()
    with (
        serving(music.published) as (_, port),
        httpx.Client(base_url=(address := f"http://127.0.0.1:{port}"), trust_env=False) as client,
        browser(address) as show,
        threadpool_limits(1),
    ):
        asked = {label: questions(query, music, IN_PROCESS) for label, query in QUERIES.items()}
        rows = {"baseline": idle(music, client, show)} | {
            label: timed(QUERIES[label], some, music, client, show)
            for label, some in asked.items()
            if some
        }
    return table(
        [f"{len(music.model().catalogue):,} tracks, in ms", *HEADINGS],
        ([label, *map(_cell, times)] for label, times in rows.items()),
    )


def _cell(ms: float | None) -> Figure:
    return Figure("" if ms is None else f"{ms:,.{2 if ms < 10 else 0}f}")


def main() -> None:
    with TemporaryDirectory() as scratch:
        if not (folders := list(map(Path, sys.argv[1:]))):
            folders = [Path(scratch, "demo"), Path(scratch, "synthetic")]
            itemrec("demo", folders[0], *DEMO)
            synthetic.publish(TRACKS, Published(folders[1]))
        for folder in folders:
            print(report(folder), end="\n\n", flush=True)
    print("Baselines: an exact scan, /health, `python -c 'import numpy'`, and an empty view.")


if __name__ == "__main__":
    main()
