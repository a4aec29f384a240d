"""Audio in the query commands. Each imports what it needs when it runs."""

import json
from pathlib import Path

import click

from itemrec_assets.features.audio.quiet import quiet_decoder


def _heard_quietly(context: click.Context, _: click.Parameter, file: Path | None) -> Path | None:
    if file:
        context.find_root().with_resource(quiet_decoder())  # a usage error closes only the root
    return file


audio_file = click.option(
    "--audio-file",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_heard_quietly,
    help="Go by the sound of this WAV, FLAC, Ogg or MP3 file.",
)


@click.command()
@click.argument("track", required=False)
@audio_file
@click.option("-n", type=click.IntRange(1), default=5, show_default=True, help="How many.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.pass_obj
def tag(folder: Path, track: str | None, audio_file: Path | None, n: int, as_json: bool) -> None:
    """The tags that suit the sound of a track, or of a file."""
    from itemrec_assets.project.markdown import table
    from itemrec_assets.serving.recommender import Recommender

    tags = Recommender.open(folder).tags_from_sound(track, n, audio_file=audio_file)
    rows = [(each.name, each.score) for each in tags]
    click.echo(
        json.dumps(list(map(vars, tags)), indent=2) if as_json else table(["tag", "score"], rows)
    )
