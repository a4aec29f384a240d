"""Publishing as an operator meets it: warm starts, the gate, rollback, exports and erasure."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import polars as pl
import pytest

from itemrec_assets.models.lists import Lists
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.publishing import candidate
from itemrec_tests.projects import LAST_DAY, add_later_events, edit, exported, itemrec, itemrec_json


def versions(root):
    return {row["version"]: row for row in itemrec_json("-C", root, "models")}


def serving(root):
    [name] = (name for name, row in versions(root).items() if row["current"])
    return name


def spoil_lists(monkeypatch, spoil):
    """Stands for a fault in training, which no setting should be able to cause."""
    sound = candidate.published_lists

    def spoiled(*arguments):
        lists = sound(*arguments)
        return Lists(spoil(lists.tracks).astype(np.int32), lists.scores)

    monkeypatch.setattr(candidate, "published_lists", spoiled)


@pytest.fixture
def webhook(project):
    calls = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        edit(project, "# webhook =", f'webhook = "http://127.0.0.1:{server.server_port}/secret"')
        yield calls
        server.shutdown()


def test_a_refresh_resumes_passes_the_gate_and_can_be_rolled_back(project, webhook):
    before = exported(project, "neighbours")
    add_later_events(project)
    edit(project, "# export_neighbours =", 'export_neighbours = "out/lists.parquet"')
    itemrec("-C", project, "run")
    new = versions(project)["v0002"]
    assert (new["current"], new["resumed_from"]) == (True, "v0001")
    assert 0.7 < new["overlap"] < 1
    manifest = (project / "published/versions/v0002/manifest.json").read_text()
    assert "neither model trained on" in manifest
    assert "secret" not in manifest
    assert pl.read_parquet(project / "out/lists.parquet").equals(exported(project, "neighbours"))

    itemrec("-C", project, "rollback")
    itemrec("-C", project, "run")
    assert serving(project) == "v0001"
    assert pl.read_parquet(project / "out/lists.parquet").equals(before)
    assert "oldest version" in itemrec("-C", project, "rollback", code=1).stderr
    assert webhook == []


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda tracks: np.roll(tracks, 7, axis=0), "Recall on events that neither model"),
        (lambda tracks: np.broadcast_to(tracks[0], tracks.shape), "lists hold 20 different tracks"),
    ],
)
def test_a_worse_model_is_held_back(project, webhook, monkeypatch, spoil, reason):
    spoil_lists(monkeypatch, spoil)
    add_later_events(project)
    assert reason in itemrec("-C", project, "run", code=1).stderr
    assert list(versions(project)) == ["v0001"]
    assert [call["status"] for call in webhook] == ["held_back"]
    assert "held back" in itemrec("-C", project, "status").stdout
    itemrec("-C", project, "run", "--skip-gate")
    assert serving(project) == "v0002"


def test_worse_settings_are_held_back_with_no_new_events(project):
    edit(project, "factors = 16", "factors = 2")
    edit(project, "radius = 5", "radius = 6")  # which changes the test pairs too
    said = itemrec("-C", project, "run", code=1).stderr
    assert "Recall on the latest split" in said
    whys = said.split("Training itemx")[:-1]  # what was said before each training
    expected = ["because window.radius changed", "twin of the candidate", "twin of the published"]
    assert all(words in why for words, why in zip(expected, whys, strict=True))


def test_vectors_that_are_not_finite_are_held_back(project, webhook, monkeypatch):
    broken = Embedding(np.full((1, 2), np.nan, np.float32), np.ones(1, bool))
    monkeypatch.setattr(candidate, "resume", lambda *arguments: broken)
    assert "not finite" in itemrec("-C", project, "run", "--retune", "--skip-gate", code=1).stderr
    assert [call["status"] for call in webhook] == ["held_back"]


def test_new_side_information_is_learned_afresh(project):
    edit(project, "# tags =", 'tags = "given/tags.csv"')
    itemrec("-C", project, "run")
    assert versions(project)["v0002"]["resumed_from"] is None


def test_a_failure_calls_the_webhook(project, webhook):
    (project / "logs/broken.parquet").write_bytes(b"PAR1 cut short")
    itemrec("-C", project, "run", code=1)
    [call] = webhook
    assert call["status"] == "failed"
    assert "broken.parquet" in call["reason"]


def test_old_versions_are_pruned(project):
    edit(project, "keep_versions = 5", "keep_versions = 2")
    for seed in (0, 1):
        edit(project, f"seed = {seed}", f"seed = {seed + 1}")
        itemrec("-C", project, "run")
    assert list(versions(project)) == ["v0002", "v0003"]
    assert versions(project)["v0003"]["resumed_from"] is None


def test_history_can_be_limited_and_a_wrong_clock_does_not_move_it(project):
    early = pl.read_parquet(project / "later.parquet").head(1)
    early.with_columns(pl.col("timestamp") + timedelta(20)).write_parquet(
        project / "logs/x.parquet"
    )
    edit(project, "# history_days =", "history_days = 50")
    itemrec("-C", project, "run", "--skip-gate")
    times = exported(project, "positives")["timestamp"]
    assert timedelta(49) < LAST_DAY - times.min() < timedelta(51)


def test_a_forgotten_user_stays_gone(project):
    user = exported(project, "positives")["user_id"][0]

    def is_stored():
        tables = (pl.read_parquet(file) for file in (project / "warehouse").rglob("*.parquet"))
        return any(user in table["user_id"] for table in tables if "user_id" in table.columns)

    assert is_stored()
    itemrec("-C", project, "for-user", user)
    assert "Erased" in itemrec("-C", project, "forget", user).stdout
    assert not is_stored()
    assert not [*project.glob("warehouse/counts/*"), *project.glob("warehouse/ease/*")]
    itemrec("-C", project, "for-user", user, code=1)

    (project / "logs/1.parquet").touch()
    itemrec("-C", project, "run")
    assert versions(project)["v0002"]["resumed_from"] is None
    assert not is_stored()

    itemrec("-C", project, "rollback")
    itemrec("-C", project, "for-user", user, code=1)
    itemrec("-C", project, "run")
    assert serving(project) == "v0003"
