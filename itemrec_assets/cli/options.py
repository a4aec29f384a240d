"""Argument types that several commands share."""

from datetime import date
from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)


class Day(click.ParamType):
    name = "date"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> date:
        return click.DateTime(["%Y-%m-%d", "%Y-%m"]).convert(value, param, ctx).date()
