"""The commands that show what runs have made: report and export."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from itemrec_assets.cli.options import Day
from itemrec_assets.project.errors import ItemrecError

if TYPE_CHECKING:
    from itemrec_assets.project.layout import Project

TABLES = ("events", "positives", "pairs", "vectors", "neighbours", "rejects")
UNMEASURED = (
    "There is too little test data to measure any model: in no recent split did a listener take up"
    " two warm tracks that were new to them. That is usual for one person's log, or a short one."
)


@click.command()
@click.option("--split", type=Day(), help="The cutoff. [default: the latest with enough data]")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@click.pass_obj
def report(folder: Path, split: date | None, as_json: bool) -> None:
    """Print the comparison of the models on a split."""
    import json

    from itemrec_assets.defs.stored import stored_comparison
    from itemrec_assets.project.layout import Project

    project = Project.open(folder)
    if not as_json:
        click.echo(report_text(project, split))
    elif comparison := stored_comparison(project, split):
        click.echo(comparison.model_dump_json(indent=2))
    else:
        click.echo(
            json.dumps({"split": None, "enough_data": False, "models": {}, "note": UNMEASURED})
        )


def report_text(project: Project, split: date | None = None) -> str:
    from itemrec_assets.defs.stored import stored_comparison
    from itemrec_assets.evaluation.report import report as markdown

    comparison = stored_comparison(project, split)
    return markdown(comparison) if comparison else UNMEASURED


@click.command()
@click.argument("table", type=click.Choice(TABLES))
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False),
    help="A .parquet, .csv, .tsv, .jsonl or .json file, on disk or at an s3:// address.",
)
@click.option("--split", type=Day(), help="A split's cutoff. [default: what is published]")
@click.option("--model", help="[default: itemx for vectors, served for neighbours]")
@click.option(
    "-n", type=click.IntRange(1, 1000), default=100, help="Neighbours a track. [default: 100]"
)
@click.pass_obj
def export(
    folder: Path, table: str, out: str, split: date | None, model: str | None, n: int
) -> None:
    """Write a table to a file, for other systems."""
    from itemrec_assets.defs.stored import stored_table
    from itemrec_assets.ingest.parts import place_of
    from itemrec_assets.project.layout import Project
    from itemrec_assets.publishing.exports import check_target, write_table

    project = Project.open(folder)
    if model and table not in ("vectors", "neighbours"):
        raise ItemrecError("--model goes with vectors and neighbours only.")
    check_target(project, target := place_of(out, Path()))
    with stored_table(project, table, split, model, n) as rows:
        write_table(rows, target, project)
    click.echo(f"Wrote {out}", err=True)


COMMANDS = [report, export]
