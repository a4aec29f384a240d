"""What the commands that print a list of tracks share: their rules and their output."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

type Command = Callable[..., Any]

OPTIONS = [
    click.option("-n", type=click.IntRange(1), default=20, show_default=True, help="How many."),
    click.option("--exclude", multiple=True, metavar="ID", help="Leave out this track."),
    click.option("--artist", "artists", multiple=True, metavar="NAME", help="Only this artist."),
    click.option(
        "--exclude-artist",
        "exclude_artists",
        multiple=True,
        metavar="NAME",
        help="Not this artist.",
    ),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only tracks with this tag."),
    click.option("--year", metavar="YEARS", help="Only these years: 1994, 1990..1999 or 2010.."),
    click.option(
        "--per-artist",
        type=click.IntRange(0),
        metavar="N",
        help="At most N by an artist in any 20; 0 for no cap. [default: 3, or 0 with --artist]",
    ),
    click.option("--per-album", type=click.IntRange(0), metavar="N", help="The same for an album."),
    click.option("--podcasts", is_flag=True, default=None, help="Podcasts in place of music."),
    click.option(
        "--format",
        "output",
        type=click.Choice(["table", "json", "csv", "m3u", "links"]),
        default="table",
        help="links can be pasted into a Spotify playlist. [default: table]",
    ),
    click.option("--json", "as_json", is_flag=True, help="Short for --format json."),
]


def track_list(query: Command) -> Command:
    """Makes a command's body of `query(recommender, n=..., **rules)`, which returns hits."""

    @wraps(query)
    def command(folder: Path, output: str, as_json: bool, **arguments: Any) -> None:
        from itemrec_assets.serving.formats import formatted
        from itemrec_assets.serving.recommender import Recommender

        recommender = Recommender.open(folder)
        hits = query(recommender, **arguments)
        click.echo(formatted(hits, "json" if as_json else output, recommender.file_of), nl=False)

    decorated: Command = click.pass_obj(command)
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return decorated
