"""Assets that fill the published folder, and the files exported from it."""

import logging
import shutil
from pathlib import Path

from pydantic import Field

from itemrec_assets.defs.candidate import (
    METHOD,
    RESUMED_FROM,
    all_positives,
    all_training,
    candidate_model,
)
from itemrec_assets.defs.evaluation import comparison, current_comparisons, latest_split
from itemrec_assets.defs.features import knowledge_graph, track_features
from itemrec_assets.defs.ingest import FORGOTTEN, forgotten_version, sources_of
from itemrec_assets.defs.interactions import history_start, split_of, tracks_of
from itemrec_assets.defs.page import add_exhibits, catalogue_map, heard_together
from itemrec_assets.defs.stage import ROWS, Facts, StageConfig, Step, stage
from itemrec_assets.evaluation.comparison import Comparison
from itemrec_assets.evaluation.report import HEADLINE
from itemrec_assets.features.audio.encoder import load_encoders
from itemrec_assets.ingest.parts import File, place_of
from itemrec_assets.interactions.positives import train_files
from itemrec_assets.models.ranking.ordering import DEPTH
from itemrec_assets.models.ranking.served import Served
from itemrec_assets.project.errors import HeldBack
from itemrec_assets.project.settings import ModelSettings
from itemrec_assets.project.stamps import digest
from itemrec_assets.publishing import gate
from itemrec_assets.publishing.candidate import Lessons, Method
from itemrec_assets.publishing.evidence import fresh_split
from itemrec_assets.publishing.exports import (
    check_target,
    published_neighbours,
    published_vectors,
    write_table,
)
from itemrec_assets.publishing.histories import histories_in
from itemrec_assets.publishing.manifest import Data, Manifest
from itemrec_assets.serving.histories import write_histories
from itemrec_assets.serving.release import Release, memory_to_publish, read_version, write_version
from itemrec_assets.serving.versions import Published

logger = logging.getLogger(__name__)

REFUSAL = "held-back.txt"
PUBLIC_SETTINGS = {"splits", "positives", "window", "model", "tuning"}  # no paths or addresses


class GateConfig(StageConfig):
    skip_gate: bool = Field(default=False, description="Publish even if the candidate looks worse.")


def _published(step: Step) -> Published:
    return Published(step.project.published)


def _current_manifest(step: Step) -> Manifest | None:
    """None also for a version that was made before the project had a log."""
    published = _published(step)
    manifest = published.manifest(current) if (current := published.current()) else {}
    return Manifest.model_validate(manifest) if manifest.get("lessons") else None


def _unserved(step: Step) -> list[str]:
    if not (manifest := _current_manifest(step)):
        return ["nothing is published"]
    if manifest.lessons.basis[FORGOTTEN] != forgotten_version(step)[FORGOTTEN]:
        return ["the version in service was trained on a user who has since been forgotten"]
    return []


def _manifest(step: Step) -> Manifest:
    sources, settings = sources_of(step.project), step.project.settings
    compared = {s.start: Comparison.read(s.folder) for s in current_comparisons(step.snapshot)}
    split = latest_split(step.snapshot)
    assert sources.first and sources.steady_last
    positives = step.beside(all_positives).facts
    return Manifest(
        synthetic=settings.synthetic,
        data=Data(
            first_event=sources.first,
            last_event=sources.steady_last,
            events=sum(file.rows for file in sources.files),
            positives=positives[ROWS],
            warm_tracks=positives["warm tracks"],
        ),
        settings=settings.model_dump(mode="json", include=PUBLIC_SETTINGS),
        lessons=Lessons.read(step.read(candidate_model) / METHOD),
        replaced=_published(step).current(),
        resumed_from=step.beside(candidate_model).facts.get(RESUMED_FROM),
        comparison=compared.get(split.start) if split else None,
        trend=[
            {"split": cutoff, "model": name, **figures.model_dump(include=set(HEADLINE))}
            for cutoff, result in compared.items()
            for name, figures in result.models.items()
        ],
        built_from=digest(step.inputs),
    )


def _recall(step: Step, new: Manifest, old: Manifest, incumbent: Release) -> gate.Finding:
    project, published = step.project, _published(step)
    resumed = new.resumed_from if new.resumed_from in published.versions() else None
    start = published.path(resumed) / METHOD if resumed else None
    method = Method.read(step.read(candidate_model) / METHOD, project.settings.model, start)
    merged, tracks, history = step.read(all_positives), tracks_of(step), history_start(step)
    with project.compute.scratch_folder() as scratch:
        fresh = fresh_split(merged, tracks, old.data.last_event, history, project, scratch)
        if fresh and (finding := gate.recall_on_fresh(method, incumbent, fresh)):
            return finding
    if not start and (split := latest_split(step.snapshot)):
        settings = ModelSettings.model_validate(old.settings["model"])
        earlier = Method.read(published.path(published.require_current()) / METHOD, settings, None)
        if finding := gate.recall_on_split(method, earlier, split_of(split)):
            return finding
    return gate.Finding(True, "Recall was not compared: there are too few new events.")


def _pass_gate(step: Step, candidate: Release, manifest: Manifest, skip: bool) -> None:
    """Notes the findings in the manifest, and raises if one is against the candidate."""
    if not (old := _current_manifest(step)):
        return
    published = _published(step)
    incumbent = read_version(published, published.require_current())
    # Erasure comes before quality. Recall is first, so that its training has the memory to itself.
    recall = None if skip or _unserved(step) else _recall(step, manifest, old, incumbent)
    manifest.overlap = gate.overlap(candidate, incumbent)
    if not recall:
        return
    findings = [gate.coverage(candidate, incumbent), recall]
    if faults := " ".join(finding.words for finding in findings if not finding.passed):
        step.folder.parent.joinpath(REFUSAL).write_text(f"{manifest.built_from} {faults}", "utf-8")
        raise HeldBack(
            f"The new model is held back, and {published.current()} stays in service. {faults}"
            " To publish it anyway, use `itemrec run --skip-gate`."
        )
    manifest.gate = [finding.words for finding in findings]
    logger.info("The gate is passed. %s", " ".join(manifest.gate))


def refusal(step: Step) -> str | None:
    """Why the gate held back the present candidate, if it did."""
    file = step.folder.parent / REFUSAL
    candidate, _, faults = (file.read_text("utf-8") if file.exists() else "").partition(" ")
    return faults if step.stale and candidate == digest(step.inputs) else None


@stage(
    group="publishing",
    kinds=("tantivy",),
    deps=(
        all_positives,
        track_features,
        knowledge_graph,
        candidate_model,
        catalogue_map,
        heard_together,
    ),
    after=(comparison,),
    waiting=_unserved,
    config=GateConfig,
)
def published_model(step: Step, out: Path, config: GateConfig) -> Facts:
    """The candidate as a new, immutable version, put into service if it passes the gate."""
    published, manifest, folder = _published(step), _manifest(step), step.read(candidate_model)
    current = _current_manifest(step)
    if current and current.built_from == manifest.built_from and not config.rebuild:
        manifest = current  # a run was killed between the switch and its stamp
    else:
        model, training = Served.load(folder), all_training(step)
        candidate = Release(training.tracks, model.embedding.vectors, model.lists)
        step.project.compute.require("Publishing", memory_to_publish(*candidate.vectors.shape))
        _pass_gate(step, candidate, manifest, config.skip_gate)

        def add_files(version: Path) -> None:
            shutil.copytree(folder / METHOD, version / METHOD)
            add_exhibits(step, training, version)

        about, graph = manifest.model_dump(mode="json"), step.read(knowledge_graph)
        encoders = load_encoders(folder / METHOD)
        published.switch(write_version(published, *candidate, about, add_files, graph, encoders))
        logger.info("Published %s", published.current())
    published.prune(step.project.settings.refresh.keep_versions)
    (out / "version").write_text(published.require_current())
    facts = {
        "version": published.current(),
        "gate": "".join(f"- {words}\n" for words in manifest.gate),
    }
    return facts | {"top-20 overlap with the version before": manifest.overlap}


@stage(
    group="publishing",
    kinds=("sqlite",),
    deps=(all_positives,),
    waiting=lambda step: (
        [] if (step.project.published / "histories").exists() else ["none are published"]
    ),
)
def histories(step: Step, out: Path, config: StageConfig) -> Facts:
    """What each user has heard, for personal lists. Kept outside the versions, to be erasable."""
    files, ids = train_files(step.read(all_positives)), all_training(step).tracks["track_id"]
    return {ROWS: write_histories(_published(step), histories_in(files, ids))}


def _export_files(step: Step) -> dict[str, File]:
    refresh = step.project.settings.refresh
    names = {"neighbours": refresh.export_neighbours, "vectors": refresh.export_vectors}
    return {table: place_of(name, step.project.root) for table, name in names.items() if name}


def _in_service(step: Step) -> dict[str, str]:
    published = _published(step)
    return {"what is in service": digest([published.current(), published.withdrawn()])}


@stage(
    group="publishing",
    kinds=("polars",),
    deps=(published_model,),
    watch=_in_service,
    waiting=lambda step: [
        f"{f} is missing" for f in _export_files(step).values() if not f.exists()
    ],
    settings=("refresh.export_neighbours", "refresh.export_vectors"),
)
def exports(step: Step, out: Path, config: StageConfig) -> Facts:
    """The files that refresh.export_neighbours and refresh.export_vectors name."""
    published, files = _published(step), _export_files(step)
    for table, file in files.items():
        rows = (
            published_vectors(published)
            if table == "vectors"
            else published_neighbours(published, DEPTH)
        )
        check_target(step.project, file)
        write_table(rows, file, step.project)
    return {table: str(file) for table, file in files.items()}


STAGES = (histories, catalogue_map, heard_together, published_model, exports)
