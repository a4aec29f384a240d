"""A small load generator against `itemrec serve`, with a model switch halfway."""

import asyncio
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple
from urllib.parse import quote

import psutil
import uvloop

from benchmarks.commands import ITEMREC
from itemrec_assets.serving.versions import Published

CONNECTIONS, SECONDS = 16, 6


class Load(NamedTuple):
    a_second: int
    a_cpu_second: int
    """Of the server's own time: what it could do with a core to itself."""
    errors: int


@contextmanager
def serving(published: Published) -> Iterator[tuple[psutil.Process, int]]:
    """Yields `itemrec serve` and its port."""
    command = [*ITEMREC, "-C", published.folder, "serve", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            [port] = re.findall(r"http://[\d.]+:(\d+)", server.stderr.readline())
            yield psutil.Process(server.pid), int(port)
        finally:
            server.terminate()


def under_load(published: Published, seeds: Sequence[str]) -> Load:
    twin = published.next_path()
    shutil.copytree(published.path(published.require_current()), twin, copy_function=os.link)
    with serving(published) as (server, port):
        return uvloop.run(_drive(server, port, seeds, published))


async def _drive(
    server: psutil.Process, port: int, seeds: Sequence[str], published: Published
) -> Load:
    paths, statuses = cycle(f"/similar?seed={quote(seed)}" for seed in seeds), []
    streams = [await asyncio.open_connection("127.0.0.1", port) for _ in range(CONNECTIONS)]
    await _get(*streams[0], next(paths))
    newest, busy = published.versions()[-1], sum(server.cpu_times()[:2])
    end = time.perf_counter() + SECONDS

    async def ask(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while time.perf_counter() < end:
            statuses.append((await _get(reader, writer, next(paths)))[0])

    asyncio.get_running_loop().call_later(SECONDS / 2, published.switch, newest)
    await asyncio.gather(*(ask(*stream) for stream in streams))
    busy = sum(server.cpu_times()[:2]) - busy
    assert newest.encode() in (await _get(*streams[0], "/health"))[1], "the switch must be seen"
    good = statuses.count(200)
    return Load(round(good / SECONDS), round(good / busy), len(statuses) - good)


async def _get(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, path: str
) -> tuple[int, bytes]:
    writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    head = await reader.readuntil(b"\r\n\r\n")
    [length] = re.findall(rb"content-length: (\d+)", head)
    return int(head.split()[1]), await reader.readexactly(int(length))
