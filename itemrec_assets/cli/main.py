"""The `itemrec` command: finds the project, and turns a user's error into one message."""

import gc
import logging
from pathlib import Path
from typing import Any

import click

from itemrec_assets.cli import operations, pipeline, queries, results, start
from itemrec_assets.cli.options import FOLDER
from itemrec_assets.project.errors import ItemrecError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except (ItemrecError, OSError) as error:
            raise click.ClickException(str(error)) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class Progress(logging.Handler):
    """On standard error, so that a result can be piped."""

    def emit(self, record: logging.LogRecord) -> None:
        minutes, seconds = divmod(int(record.relativeCreated / 1000), 60)
        clock = click.style(f"{minutes:3}:{seconds:02}", dim=True)
        colour = "yellow" if record.levelno >= logging.WARNING else None
        click.echo(f"{clock}  {click.style(record.getMessage(), fg=colour)}", err=True)


PROGRESS = Progress()


@click.group(
    cls=Commands,
    commands=[c for part in (start, pipeline, results, queries, operations) for c in part.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "-C",
    "folder",
    type=FOLDER,
    envvar="ITEMREC_PROJECT",
    default=".",
    help="The project folder. [default: ITEMREC_PROJECT, else the current folder]",
)
@click.version_option(package_name="itemrec")
@click.pass_context
def main(context: click.Context, folder: Path) -> None:
    """Turns listening logs into "more like this", radio and search."""
    context.obj = folder
    gc.set_threshold(100_000)  # or a fifth of the time that imports take goes to collections
    package = logging.getLogger("itemrec_assets")
    package.setLevel(logging.INFO)
    package.addHandler(PROGRESS)
    package.propagate = False
