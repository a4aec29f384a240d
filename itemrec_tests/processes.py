"""Servers in processes of their own, and waiting for them."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, **options):
    """Runs a command that takes --port, and yields a client of it."""
    port = free_port()
    with (
        subprocess.Popen([*command, "--port", str(port)], **options) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            yield client
        finally:
            process.terminate()


def eventually(probe, seconds=240):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if probe():
                return True
        time.sleep(0.5)
    return False
