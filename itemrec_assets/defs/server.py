"""`itemrec ui`: Dagster's web server and daemon, reloaded when the log or the settings move on."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress

from itemrec_assets.defs.build import build_defs
from itemrec_assets.defs.graph import stages_of
from itemrec_assets.defs.instance import dagster_home, open_instance
from itemrec_assets.defs.partitions import calendar_of
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.layout import Project

logger = logging.getLogger(__name__)

HOST = "127.0.0.1"
POLL_SECONDS = 3
QUIET = "ignore:Function `dev_command` is superseded"  # by `dg dev`, which is another package
WORKSPACE = """\
load_from:
  - python_module:
      module_name: itemrec_assets.definitions
      location_name: itemrec
"""


def serve_ui(project: Project, port: int) -> int:
    """Runs until it is stopped, and returns Dagster's exit code."""
    with open_instance(project):
        build_defs(project)  # a fault is one message here, and a traceback in Dagster
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise ItemrecError(f"Port {port} is taken ({error.strerror}). Use --port.") from None
    workspace = project.dagster_home / "workspace.yaml"
    with replacing_file(workspace) as draft:
        draft.write_text(WORKSPACE)
    command = [sys.executable, "-W", QUIET, "-m", "dagster", "dev", "--workspace", str(workspace)]
    command += ["--host", HOST, "--port", str(port), "--log-level", "warning"]
    variables = {"ITEMREC_PROJECT": str(project.root), "DAGSTER_HOME": str(dagster_home(project))}
    address = f"http://{HOST}:{port}"
    logger.info("The Dagster UI is starting at %s", address)
    with subprocess.Popen(command, cwd=project.dagster_home, env=os.environ | variables) as server:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: server.terminate())
        loaded = _shape(project)
        while server.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                server.wait(POLL_SECONDS)
            # The settings may be half edited, or the server not up yet: try again next time.
            with suppress(ItemrecError, OSError):
                if (shape := _shape(Project.open(project.root))) != loaded:
                    _reload(address)
                    loaded = shape
        return server.returncode


def _shape(project: Project) -> object:
    """All that the definitions depend on."""
    return stages_of(project), calendar_of(project), project.settings.refresh


def _reload(address: str) -> None:
    query = (
        'mutation { reloadRepositoryLocation(repositoryLocationName: "itemrec") { __typename } }'
    )
    body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(urllib.request.Request(f"{address}/graphql", body, headers), timeout=120).close()
