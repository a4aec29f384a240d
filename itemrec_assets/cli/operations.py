"""The commands that look after a running project: status, models, rollback and forget."""

from pathlib import Path

import click

from itemrec_assets.project.errors import ItemrecError


@click.command()
@click.pass_obj
def status(folder: Path) -> None:
    """Show what is fresh, what is stale, and why."""
    from itemrec_assets.defs.status import status as describe
    from itemrec_assets.project.layout import Project

    click.echo(describe(Project.open(folder)))


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.pass_obj
def models(folder: Path, as_json: bool) -> None:
    """List the published versions."""
    import json

    from itemrec_assets.project.markdown import table
    from itemrec_assets.serving.versions import Published

    published = Published.find(folder)
    current = published.require_current()
    rows = [
        {
            "version": manifest["version"],
            "current": manifest["version"] == current,
            "created": manifest["created"],
            "last_event": manifest["data"]["last_event"],
            "tracks": manifest["tracks"],
            "resumed_from": manifest["resumed_from"],
            "recall_all": manifest["comparison"]
            and manifest["comparison"]["models"]["served"]["recall_all"],
            "overlap": manifest["overlap"],
        }
        for manifest in map(published.manifest, published.versions())
    ]
    click.echo(
        json.dumps(rows, indent=2)
        if as_json
        else table(list(rows[0]), [list(r.values()) for r in rows])
    )


@click.command()
@click.argument("version", required=False)
@click.pass_obj
def rollback(folder: Path, version: str | None) -> None:
    """Serve an earlier VERSION.

    By default, that is the one that the current version replaced.
    """
    from itemrec_assets.serving.versions import Published

    published = Published.find(folder)
    current, versions = published.require_current(), published.versions()
    replaced = published.manifest(current).get("replaced")
    earlier = [replaced] if replaced in versions else versions[: versions.index(current)]
    if not version and not earlier:
        raise ItemrecError(f"{current} is the oldest version, so there is none to return to.")
    published.switch(version or earlier[-1])
    click.echo(f"Serving {published.current()}, until a run has something new to publish.")


@click.command()
@click.argument("user")
@click.pass_obj
def forget(folder: Path, user: str) -> None:
    """Erase a USER, and keep them out when old logs are read again."""
    from itemrec_assets.project.layout import Project
    from itemrec_assets.publishing.erasure import forget as erase

    if erase(Project.open(folder), user):
        click.echo(
            "Erased from the warehouse and from personal lists. The next run retrains without them."
        )
    else:
        click.echo(
            "Nothing is stored of that user: check the id. Any later events of theirs are left"
            " out; to undo that, delete their line from forgotten.txt."
        )


COMMANDS = [status, models, rollback, forget]
