"""The commands for search and the knowledge graph. Each imports what it needs when it runs."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from itemrec_assets.cli.audio import audio_file
from itemrec_assets.cli.track_lists import Command, track_list
from itemrec_assets.serving.graph.forms import FORMS

if TYPE_CHECKING:
    from itemrec_assets.serving.catalogue import Hit
    from itemrec_assets.serving.recommender import Recommender


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--like", multiple=True, metavar="X", help="Lean to this track, artist or tag.")
@audio_file
@click.option(
    "--kind",
    type=click.Choice(["track", "artist", "album"]),
    default="track",
    help="An artist or an album is shown by its best known track. [default: track]",
)
@click.option("--top", is_flag=True, help="Only each artist's three most listened tracks.")
@track_list
def search(recommender: Recommender, words: tuple[str, ...], **query: Any) -> list[Hit]:
    """Find music by name, tag, fact and taste.

    Caps on an artist or an album apply by default only with --like.

    \b
      itemrec search "nirvana lithum"
      itemrec search "jazz laid back" --like "John Coltrane" --year 1955..1965
    """
    return recommender.search(" ".join(words), **query)


@click.command()
@click.argument("words", metavar="NAME", nargs=-1)
@click.option("-n", type=click.IntRange(1), default=10, help="Songs and artists. [default: 10]")
@click.option("--unsettled", is_flag=True, help="In place of NAME: list the names in doubt.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def about(folder: Path, words: tuple[str, ...], n: int, unsettled: bool, as_json: bool) -> None:
    """What is known of an artist, album, track, label or place."""
    from itemrec_assets.serving.graph.text import doubts_text, panel_text
    from itemrec_assets.serving.recommender import Recommender

    if unsettled == bool(words):
        raise click.UsageError("Give either a NAME or --unsettled.")
    recommender = Recommender.open(folder)
    if unsettled:
        doubts = recommender.unsettled()
        data, text = json.dumps([asdict(doubt) for doubt in doubts], indent=2), doubts_text(doubts)
    else:
        panel = recommender.about(" ".join(words), n)
        data = json.dumps(asdict(panel), indent=2)
        text = panel_text(panel, recommender.model().catalogue.listened)
    click.echo(data if as_json else text, nl=as_json)


def short_forms(command: Command) -> Command:
    for name, form in reversed(FORMS.items()):
        option = click.option(f"--{name.replace('_', '-')}", metavar=form.takes, help=form.help)
        command = option(command)
    return command


@click.command()
@click.argument("sql", metavar="[QUERY]", required=False)
@short_forms
@click.option("--like", multiple=True, metavar="X", help="Order by closeness to X.")
@track_list
def playlist(recommender: Recommender, **query: Any) -> list[Hit]:
    """A playlist from the knowledge graph.

    QUERY is a SELECT of track_id, in SQLite's SQL, over entities, edges and tracks. The options
    are short forms of common queries. A track must pass all that are given.

    \b
      itemrec playlist --member-died 2012
      itemrec playlist --origin Liverpool --formed 1955..1965 --like "The Kinks"
    """
    return recommender.playlist(**query)
