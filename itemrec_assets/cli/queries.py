"""The commands that need only the published folder. Each imports what it needs when it runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from itemrec_assets.cli.audio import audio_file, tag
from itemrec_assets.cli.discovery import about, playlist, search
from itemrec_assets.cli.track_lists import track_list

if TYPE_CHECKING:
    from itemrec_assets.serving.catalogue import Hit
    from itemrec_assets.serving.recommender import Recommender


@click.command()
@click.argument("seed", metavar="[TRACK]", required=False)
@audio_file
@click.option(
    "--similarity",
    type=click.Choice(["served", "dot", "cosine", "limited", "audio"]),
    default="served",
    help="The ranker's list, or a function of the vectors: dot leans to hits, cosine to the"
    " obscure, and limited follows the seed's own popularity. audio goes by sound alone."
    " [default: served]",
)
@track_list
def similar(
    recommender: Recommender,
    seed: str | None,
    audio_file: Path | None,
    similarity: Any,
    **query: Any,
) -> list[Hit]:
    """Tracks like a track, or artists like an artist.

    TRACK is an id, a title, "artist - title" or an artist's name.
    """
    if seed is not None and not audio_file:
        return recommender.similar(seed, similarity=similarity, **query)
    if seed is not None or not audio_file or similarity not in ("served", "audio"):
        raise click.UsageError("Give either a TRACK, with any --similarity, or --audio-file.")
    return recommender.similar_to_file(audio_file, **query)


@click.command()
@click.option("--like", multiple=True, required=True, metavar="X", help="Steer towards X.")
@click.option("--dislike", multiple=True, metavar="X", help="Steer away from X.")
@click.option("--played", multiple=True, metavar="ID", help="Already played, oldest first.")
@click.option(
    "--explore",
    type=click.FloatRange(0, 1),
    default=0.25,
    show_default=True,
    help="From the familiar to the unknown.",
)
@click.option("--shuffle", default=0, metavar="N", help="Each number explores differently.")
@track_list
def radio(recommender: Recommender, **query: Any) -> list[Hit]:
    """A station steered by likes and dislikes.

    X is a track, an artist or a tag. A prefix settles which, and a weight may follow:

    \b
      itemrec radio --like "Michael Jackson" --like "Prince^2" --dislike tag:dance
    """
    return recommender.radio(**query)


@click.command("for-user")
@click.argument("user", required=False)
@click.option(
    "--history", multiple=True, metavar="ID", help="In place of USER: a liked track, oldest first."
)
@click.option("--rediscover", is_flag=True, help="Known tracks, not played for a while.")
@track_list
def for_user(recommender: Recommender, **query: Any) -> list[Hit]:
    """New tracks for a user, each with its reason.

    USER may be left out in a project that has just one.
    """
    return recommender.for_user(**query)


@click.command()
@click.argument("names", metavar="[TRACK]...", nargs=-1)
@click.option("--undo", is_flag=True, help="Bring the tracks back.")
@click.pass_obj
def withdraw(folder: Path, names: tuple[str, ...], undo: bool) -> None:
    """Take tracks out of every answer, at once.

    It holds for every version, past and future. With no TRACK, lists the withdrawn ids.
    """
    from itemrec_assets.serving.formats import one_line
    from itemrec_assets.serving.recommender import Recommender

    recommender = Recommender.open(folder)
    if not names:
        lines = recommender.published.withdrawn()
    elif undo:
        recommender.restore(names)
        lines = [f"Restored {track_id}" for track_id in names]
    else:
        lines = [f"Withdrew {hit.track_id} ({hit.label})" for hit in recommender.withdraw(names)]
    for line in lines:
        click.echo(one_line(line))


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token."
)
@click.option(
    "--token",
    envvar="ITEMREC_TOKEN",
    help="What callers must send as `Authorization: Bearer TOKEN`. [default: ITEMREC_TOKEN]",
)
@click.option(
    "--dagster-url",
    metavar="URL",
    default="http://127.0.0.1:3000",
    show_default=True,
    help="Where the page links to for runs and lineage; empty for no link.",
)
@click.pass_obj
def serve(folder: Path, host: str, port: int, token: str | None, dagster_url: str) -> None:
    """Answer queries over HTTP, with a page to explore them."""
    from itemrec_assets.serving.http.server import run_server

    run_server(folder, host, port, token, dagster_url)


COMMANDS: list[click.Command] = [
    similar,
    radio,
    for_user,
    search,
    about,
    playlist,
    tag,
    withdraw,
    serve,
]
