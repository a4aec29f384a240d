import gzip
import hashlib
import json
import os
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import dagster as dg
import numpy as np
import polars as pl
import pytest

from itemrec_assets.ingest.parts import find_files
from itemrec_assets.ingest.sources import pending
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.project.s3 import S3Path, endpoint_url
from itemrec_assets.publishing.exports import write_table
from itemrec_tests.ingest.conftest import Desk
from itemrec_tests.processes import free_port
from itemrec_tests.projects import built_by, edit, exported, itemrec, sensor_of

HEADER = "user_id,track_id,timestamp\n"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def put(bucket, desk):
    """Writes an object, and returns its address."""

    def put(key, content):
        desk.write(str(bucket / key), content)
        return f"s3://{bucket.name}/{key}"

    return put


def row(track):
    return {"user_id": "u", "track_id": track, "timestamp": "2024-01-05"}


def test_every_format_and_the_catalogue(desk, put):
    put("logs/a b+ü.csv", HEADER + "u,csv,2024-01-05\n")
    put("logs/b.tsv.gz", gzip.compress(f"{HEADER}u,gzip,2024-01-05\n".replace(",", "\t").encode()))
    put("logs/c.jsonl", json.dumps(row("lines")))
    put("logs/d.json", [row("array")])
    put("logs/e.zip", {"in/1.csv": HEADER + "u,zip,2024-01-05\n"})
    put("logs/f.parquet", pl.DataFrame([row("parquet")]))
    put("logs/user_id=u/g.parquet", pl.DataFrame([row("hive")]).drop("user_id"))
    logs = put("logs/_SUCCESS", "").removesuffix("_SUCCESS")
    desk.init(logs, catalogue={"tracks": put("tracks.csv", "track_id,title\nzip,Tide\n")})
    assert [event[:2] for event in desk.events()] == [
        ("u", track) for track in ("array", "csv", "gzip", "hive", "lines", "parquet", "zip")
    ]
    assert desk.catalogue()["zip"]["title"] == "Tide"


@pytest.mark.parametrize(
    "path",
    ["", "logs", "logs/", "logs/1.csv", "logs/*.csv", "**/*.csv", "lo*", "*/20[0-9]*", "logs/**"],
)
def test_an_address_finds_what_a_path_does(bucket, put, tmp_path, path):
    for key in "1.csv", "2.csv.tmp", "2024/3.csv", "2024/5/4.json", "_tmp/5.csv", ".git/6.csv":
        put(f"logs/{key}", HEADER)
    put("logs2/7.csv", HEADER)
    on_disk = find_files(f"{bucket}/{path}", tmp_path)
    assert on_disk and list(map(str, find_files(f"s3://{bucket.name}/{path}", tmp_path))) == [
        f"s3://{file.relative_to(bucket.parent)}" for file in on_disk
    ]


def test_only_new_objects_are_read_and_no_copy_stays(bucket, desk, put):
    header = "user_id,track_id,timestamp,private,ip\n"
    put("a.csv", header + "ursula,t1,2024-01-05,,here\nvic,hush,2024-01-05,1,here\n")
    put("b.csv", header + "vic,t2,2024-01-06,,here\n")
    desk.init(f"s3://{bucket.name}")
    assert pending(desk.settings, desk.root, desk.cache) == []
    changed = put("b.csv", header + "vic,t22,2024-01-06,,here\n"), put("c.csv", header)
    assert pending(desk.settings, desk.root, desk.cache) == list(changed)
    assert [file.fresh for file in desk.read().files] == [False, True, True]
    desk.read([hashlib.sha256(b"ursula").hexdigest()])
    assert [event[1] for event in desk.events()] == ["t22"]
    assert not any(word in desk.stored() for word in ("ursula", "hush", "here", "dummy"))
    assert not list(desk.compute.scratch.iterdir())


@pytest.mark.parametrize(
    ("fault", "words"),
    [("bucket", "no such bucket"), ("key", "refuses these credentials"), ("port", "not answer")],
)
def test_a_fault_of_the_store_is_never_taken_for_deleted_logs(
    bucket, desk, put, monkeypatch, fault, words
):
    put("logs/a.csv", HEADER + "u,remote,2024-01-05\n")
    desk.init(desk.write("b.csv", HEADER + "u,local,2024-01-05\n"), f"s3://{bucket.name}/logs/*")
    if fault == "bucket":
        bucket.rename(f"{bucket}-moved")
    elif fault == "key":
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-wrong")
    else:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(ItemrecError, match=words) as error:
        desk.read()
    assert "dummy" not in str(error.value) and "remote" in desk.stored()


def test_credentials_and_endpoint_from_the_standard_files(put, tmp_path, monkeypatch):
    log, take = put("a.csv", HEADER + "u,t,2024-01-05\n"), os.environ.get
    endpoint = take("AWS_ENDPOINT_URL")
    (tmp_path / "aws-config").write_text(f"[profile music]\nendpoint_url = {endpoint}\n")
    (tmp_path / "aws-credentials").write_text(
        f"[music]\naws_access_key_id = {take('AWS_ACCESS_KEY_ID')}\n"
        f"aws_secret_access_key = {take('AWS_SECRET_ACCESS_KEY')}\n"
    )
    for name in "AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY":
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", "music")
    assert endpoint_url() == endpoint
    command = [sys.executable, "-m", "itemrec_assets.cli", "init", tmp_path / "p", "--events", log]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Rows: 1;" in done.stdout, done.stderr
    written = (tmp_path / "p" / "itemrec.toml").read_text()
    assert log in written and "dummy" not in written and endpoint not in written


@pytest.mark.parametrize(
    "words",
    [
        ["--events", "s3://me:pass/word@bucket/logs"],
        ["--set", "refresh.export_vectors=s3://me:password@bucket/v.csv"],
        ["--events", "ftp://me:password@127.0.0.1/logs"],
    ],
)
def test_a_password_in_an_address_is_refused_and_not_shown(put, tmp_path, words):
    log = put("a.csv", HEADER + "u,t,2024-01-05\n")
    said = itemrec("init", tmp_path, "--events", log, *words, code=1).output
    assert "s3://" in said and "me:pass" not in said and not (tmp_path / "itemrec.toml").exists()


def test_the_sensor_sees_new_objects(bucket, put, tmp_path):
    put("a.csv", HEADER + "u,t,2024-01-05\n")
    itemrec("init", tmp_path, "--events", f"s3://{bucket.name}")
    launches = sensor_of(tmp_path)
    assert [launches() for _ in range(3)] == [False, True, False]
    put("b.csv", HEADER + "u,t,2024-01-06\n")
    assert [launches() for _ in range(3)] == [False, True, False]
    bucket.rename(f"{bucket}-moved")
    with pytest.raises(dg.Failure, match="no such bucket"):
        launches()


def test_exports(project, bucket):
    out = f"s3://{bucket.name}/out"
    itemrec("-C", project, "export", "neighbours", "--out", f"{out}/lists.parquet")
    assert pl.read_parquet(bucket / "out/lists.parquet").equals(exported(project, "neighbours"))
    itemrec("-C", project, "export", "pairs", "--out", f"{out}/pairs.parquet")
    assert pl.read_parquet(bucket / "out/pairs.parquet").equals(exported(project, "pairs"))
    edit(project, "# export_vectors =", f'export_vectors = "{out}/vectors.jsonl"')
    assert "exports" in built_by(project) and "exports" not in built_by(project)
    assert len(pl.read_ndjson(bucket / "out/vectors.jsonl")) == len(exported(project, "vectors"))

    def refusal(target):
        return itemrec("-C", project, "export", "events", "--out", target, code=1).stderr

    assert "no such bucket" in refusal("s3://absent/events.csv")
    edit(project, 'path = "logs"', f'path = "{out}"')
    assert "among this project's input files" in refusal(f"{out}/2024/events.csv")


@contextmanager
def failing_link(endpoint, limit):
    """A way to the server that breaks for good once `limit` bytes have gone up it."""
    sent = []

    def relay(source, sink, tally):
        with suppress(OSError):
            while (chunk := source.recv(65536)) and sum(sent) < limit:
                tally.append(len(chunk))
                sink.sendall(chunk)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Link(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", int(endpoint.split(":")[2]))) as server:
                threading.Thread(target=relay, args=(server, self.request, []), daemon=True).start()
                relay(self.request, server, sent)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Link) as link:
        link.daemon_threads = True
        threading.Thread(target=link.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{link.server_address[1]}"
        finally:
            link.shutdown()


def test_an_export_that_fails_half_way_leaves_the_old_object(bucket, put, tmp_path, monkeypatch):
    itemrec("init", tmp_path, "--events", put("a.csv", HEADER + "u,t,2024-01-05\n"))
    project, target = Project.open(tmp_path), S3Path.parse(put("out/t.parquet", "old"))
    rows = pl.LazyFrame({"noise": np.random.default_rng(0).integers(2**63, size=3_000_000)})
    with failing_link(endpoint_url(), 15_000_000) as link, monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", link)
        with pytest.raises(ItemrecError, match="does not answer"):
            write_table(rows, target, project)
    assert [file.read_bytes() for file in (bucket / "out").iterdir()] == [b"old"]
    assert not list(project.warehouse.glob(".*"))
    write_table(rows, target, project)
    assert pl.read_parquet(bucket / "out/t.parquet").equals(rows.collect())
