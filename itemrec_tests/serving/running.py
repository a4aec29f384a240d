"""A real `itemrec serve`, on a free loopback port."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(folder, *options):
    """Yields the server's address."""
    command = [sys.executable, "-m", "itemrec_assets.cli", "-C", folder, "serve", "--port=0"]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stderr.readline()
            address = re.search(r"http://\S+", greeting)
            assert address, greeting
            yield address[0]
        finally:
            server.terminate()
