"""The commands that make a project and run it: demo, init, run and ui."""

import os
import shlex
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from itemrec_assets.cli.options import FOLDER, Day
from itemrec_assets.project.errors import ItemrecError

if TYPE_CHECKING:
    from itemrec_assets.defs.stage import Step
    from itemrec_assets.project.layout import Project

SEVERAL = ("--events", "--knowledge")


class Init(click.Command):
    """Lets one `--events` take several paths, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for place, word in enumerate(args):
            has_folder = place > 0 and not args[0].startswith("-")
            if has_folder and not word.startswith("-") and spread[-2:-1] and spread[-2] in SEVERAL:
                spread.append(spread[-2])
            spread.append(word)
        return super().parse_args(ctx, spread)


@click.command()
@click.argument("folder", type=FOLDER, default="itemrec-demo")
@click.option("--events", type=click.IntRange(1000), default=300_000, help="The log's size.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed, another log.")
def demo(folder: Path, events: int, seed: int) -> None:
    """Make a project over a synthetic log, run it, and print the comparison.

    A demo that is in FOLDER already is kept as it is.
    """
    from itemrec_assets.cli.demo_project import ensure_demo

    _refresh(ensure_demo(folder, events, seed))
    click.echo(f"\nNext: itemrec -C {shlex.quote(str(folder))} ui, or serve")


@click.command(cls=Init)
@click.argument("folder", type=FOLDER)
@click.option("--events", metavar="PATH ...", multiple=True, help="Logs: files, folders or globs.")
@click.option("--tracks", metavar="PATH", help="The catalogue.")
@click.option("--tags", metavar="PATH", help="A table of track_id, tag.")
@click.option("--audio", metavar="PATH", help="A folder of WAV, FLAC, Ogg or MP3 files.")
@click.option("--audio-features", metavar="PATH", help="A table of track_id and descriptors.")
@click.option("--knowledge", metavar="PATH ...", multiple=True, help="RDF, or tables of facts.")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Any setting.")
def init(
    folder: Path,
    events: tuple[str, ...],
    audio: str | None,
    knowledge: tuple[str, ...],
    assignments: tuple[str, ...],
    **catalogue: str | None,
) -> None:
    """Scan your files, and write FOLDER/itemrec.toml to suit them."""
    from itemrec_assets.cli.new_project import make_library, make_project
    from itemrec_assets.project.toml import FILE, merged, parse_assignments

    if not events and not audio:
        raise click.UsageError("Name a listening log with --events, or music with --audio.")
    paths = {name: _located(path, folder) for name, path in catalogue.items() if path}
    graph = {"paths": [_located(path, folder) for path in knowledge]}
    music = {"folder": _located(audio, folder) if audio else None}
    given = {"catalogue": paths, "audio": music, "knowledge": graph}
    chosen = merged(given, parse_assignments(assignments))
    ending = f"Wrote {folder / FILE}. Next: itemrec -C {shlex.quote(str(folder))} run"
    if not events:
        click.echo("\n".join([*make_library(folder, chosen), ending]))
        return
    sources, summary, remarks = make_project(folder, [_located(p, folder) for p in events], chosen)
    formats = ", ".join(sorted({file.format for file in sources.files}))
    lines = [
        f"Files: {len(sources.files):,} ({formats})",
        f"Rows: {summary.rows:,}; users: {summary.users:,}; tracks: {summary.tracks:,}",
        f"Span: {sources.first:%Y-%m-%d} to {sources.last:%Y-%m-%d}",
        "Events: " + ", ".join(f"{count:,} {kind}" for kind, count in summary.kinds.items()),
        *(f"Rejected {r.file}, line {r.line}: {r.reason}" for r in sources.rejects(5)),
        *remarks,
        ending,
    ]
    click.echo("\n".join(lines))


@click.command()
@click.option("--split", type=Day(), help="Evaluate the split with this cutoff.")
@click.option("--from", "first", type=Day(), help="Backfill from this cutoff.")
@click.option("--to", "last", type=Day(), help="Backfill up to and including this cutoff.")
@click.option("--all", "every", is_flag=True, help="Backfill every split.")
@click.option("--model", help="On those splits, train just this model, and compare nothing.")
@click.option("--retune", is_flag=True, help="Train afresh, not from the published model.")
@click.option("--skip-gate", is_flag=True, help="Publish even if the new model looks worse.")
@click.pass_obj
def run(
    folder: Path,
    split: date | None,
    first: date | None,
    last: date | None,
    every: bool,
    model: str | None,
    retune: bool,
    skip_gate: bool,
) -> None:
    """Evaluate the latest split and publish a model, or backfill splits.

    Whatever is up to date is skipped. A backfill publishes nothing.
    """
    from itemrec_assets.project.layout import Project

    if sum(map(bool, (split, first or last, every, retune or skip_gate))) > 1:
        raise click.UsageError("Use just one of --split, --from/--to, --all, --retune/--skip-gate.")
    if model and not (split or first or last or every):
        raise click.UsageError("--model goes with --split, --from/--to or --all.")
    project, span = Project.open(folder), (split or first or date.min, split or last or date.max)
    if model:
        _train(project, *span, model)
    elif split or first or last or every:
        _backfill(project, *span)
    else:
        _refresh(project, retune, skip_gate)


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.pass_obj
def ui(folder: Path, port: int) -> None:
    """Open the project in the Dagster UI, with its schedule and sensor running."""
    from itemrec_assets.defs.server import serve_ui
    from itemrec_assets.project.layout import Project

    raise SystemExit(serve_ui(Project.open(folder), port))


def _refresh(project: "Project", retune: bool = False, skip_gate: bool = False) -> None:
    from itemrec_assets.cli.results import report_text
    from itemrec_assets.defs.instance import open_instance
    from itemrec_assets.defs.runs import Runner
    from itemrec_assets.serving.versions import Published

    published = Published(project.published)
    before = published.current()
    with open_instance(project) as instance:
        Runner(project, instance).refresh(retune, skip_gate)
    if project.settings.events:
        click.echo(f"\n{report_text(project)}\n")
    if published.current() == before:
        click.echo(f"Nothing new to publish: {before} is up to date.")
    else:
        basis = "" if project.settings.events else ", by sound alone: there is no log"
        click.echo(f"Published {published.current()}{basis}.")


def _backfill(project: "Project", first: date, last: date) -> None:
    from itemrec_assets.defs.instance import open_instance
    from itemrec_assets.defs.runs import Runner
    from itemrec_assets.evaluation import report
    from itemrec_assets.evaluation.comparison import Comparison

    with open_instance(project) as instance:
        steps = Runner(project, instance).backfill(first, last)
    results = [Comparison.read(step.folder) for step in steps if step.usable]
    skipped = _skipped(steps)
    sections = [report.report(results[-1])]
    if len(results) > 1:
        sections += [
            f"## {f} across splits\n\n{report.across_splits(results, f)}" for f in report.TRENDS
        ]
    click.echo("\n\n".join([*sections, *skipped]))


def _train(project: "Project", first: date, last: date, model: str) -> None:
    from itemrec_assets.defs.instance import open_instance
    from itemrec_assets.defs.models import model_named
    from itemrec_assets.defs.runs import Runner

    with open_instance(project) as instance:
        steps = Runner(project, instance).backfill(first, last, model_named(model))
    trained = [f"{model} is trained on the split {step.start}." for step in steps if step.usable]
    click.echo("\n".join([*trained, *_skipped(steps)]))


def _skipped(steps: "list[Step]") -> list[str]:
    """Why each split that was skipped was. It is an error if all were."""
    reasons = [
        f"Split {step.start} was skipped. {step.stamp.skipped}"
        for step in steps
        if step.stamp and step.stamp.skipped
    ]
    if len(reasons) == len(steps):
        raise ItemrecError(reasons[-1])
    return reasons


def _located(path: str, folder: Path) -> str:
    """Relative to the project if inside it, so that the two can move together; else absolute."""
    from itemrec_assets.ingest.parts import is_address, place_of

    if is_address(path):
        return str(place_of(path, folder))
    whole, root = (Path(os.path.abspath(Path(p).expanduser())) for p in (path, folder))  # noqa: PTH100
    return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()


COMMANDS = [demo, init, run, ui]
