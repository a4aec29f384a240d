"""The commands that run a project: run and ui."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from itemrec_assets.cli.options import Day
from itemrec_assets.project.errors import ItemrecError

if TYPE_CHECKING:
    from itemrec_assets.defs.stage import Step
    from itemrec_assets.project.layout import Project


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
    """Compare the models and publish one, or backfill splits.

    With no option it takes the latest split. A backfill publishes nothing. Whatever is up to date
    is skipped.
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
        refresh(project, retune, skip_gate)


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.pass_obj
def ui(folder: Path, port: int) -> None:
    """Start the Dagster UI, with the schedule and the sensor."""
    from itemrec_assets.defs.server import serve_ui
    from itemrec_assets.project.layout import Project

    raise SystemExit(serve_ui(Project.open(folder), port))


def refresh(project: Project, retune: bool = False, skip_gate: bool = False) -> None:
    from itemrec_assets.cli.results import report_text
    from itemrec_assets.defs.instance import open_instance
    from itemrec_assets.defs.runs import Runner
    from itemrec_assets.serving.versions import Published

    published = Published(project.published)
    before = published.current()
    with open_instance(project) as instance:
        Runner(project, instance).refresh(retune, skip_gate)
    if project.has_log:
        click.echo(f"\n{report_text(project)}\n")
    if published.current() == before:
        click.echo(f"Nothing new to publish: {before} is up to date.")
    else:
        click.echo(f"Published {published.current()}.")


def _backfill(project: Project, first: date, last: date) -> None:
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


def _train(project: Project, first: date, last: date, model: str) -> None:
    from itemrec_assets.defs.instance import open_instance
    from itemrec_assets.defs.models import model_named
    from itemrec_assets.defs.runs import Runner

    with open_instance(project) as instance:
        steps = Runner(project, instance).backfill(first, last, model_named(model))
    trained = [f"{model} is trained on the split {step.start}." for step in steps if step.usable]
    click.echo("\n".join([*trained, *_skipped(steps)]))


def _skipped(steps: list[Step]) -> list[str]:
    """Why each split that was skipped was. It is an error if all were."""
    reasons = [
        f"Split {step.start} was skipped. {step.stamp.skipped}"
        for step in steps
        if step.stamp and step.stamp.skipped
    ]
    if len(reasons) == len(steps):
        raise ItemrecError(reasons[-1])
    return reasons


COMMANDS = [run, ui]
