import os
import shutil
import subprocess
from uuid import uuid4

import httpx
import pytest

from itemrec_tests.processes import eventually, free_port

KEY, SECRET = "dummy-key-id", "dummy-secret"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real S3 server on loopback, and the folder that holds its buckets."""
    rclone = shutil.which("rclone")
    if (
        not rclone
        or b"--auth-key"
        not in subprocess.run([rclone, "serve", "s3", "--help"], capture_output=True).stdout
    ):
        pytest.skip("needs rclone 1.65 or later on PATH, as an S3 server")
    folder, address = tmp_path_factory.mktemp("s3"), f"127.0.0.1:{free_port()}"
    options = ["--addr", address, "--auth-key", f"{KEY},{SECRET}", "--dir-cache-time", "0"]
    command = [rclone, "serve", "s3", folder, *options, "--config", os.devnull]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            assert eventually(lambda: httpx.get(f"http://{address}", trust_env=False), 30)
            yield f"http://{address}", folder
        finally:
            process.terminate()


@pytest.fixture
def bucket(server, monkeypatch, tmp_path):
    """A new bucket's folder, with the environment set so that nothing else can be reached."""
    endpoint, folder = server
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "aws-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "aws-credentials"),
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    (bucket := folder / f"bucket-{uuid4().hex[:8]}").mkdir()
    return bucket
