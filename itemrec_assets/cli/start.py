"""The commands that make a project: demo and init."""

import os
import shlex
from pathlib import Path

import click

from itemrec_assets.cli.options import FOLDER
from itemrec_assets.cli.pipeline import refresh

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
    """Make a project over a synthetic log, and run it.

    A demo that is in FOLDER already is kept as it is.
    """
    from itemrec_assets.cli.demo_project import ensure_demo

    refresh(ensure_demo(folder, events, seed))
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


def _located(path: str, folder: Path) -> str:
    """Relative to the project if inside it, so that the two can move together; else absolute."""
    from itemrec_assets.ingest.parts import is_address, place_of

    if is_address(path):
        return str(place_of(path, folder))
    whole, root = (Path(os.path.abspath(Path(p).expanduser())) for p in (path, folder))  # noqa: PTH100
    return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()


COMMANDS = [demo, init]
