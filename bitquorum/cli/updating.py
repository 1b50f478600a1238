"""The commands that give a circuit new weights."""

from pathlib import Path
from typing import Annotated

import typer

from bitquorum.cli import options
from bitquorum.cli.options import BuildArgument, Json, Overwrite, Port, Set, app


@app.command()
def update(
    folder: BuildArgument,
    data: Annotated[str, typer.Argument(metavar="DATA", help="A table with training's columns, or - for stdin.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the new build.")],
    set_: Set = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train new weights for a reloadable build's circuit, which need no synthesis."""
    from bitquorum.cli import output
    from bitquorum.flow.store.build import Build
    from bitquorum.flow.train import check_quality
    from bitquorum.flow.update import update

    build = update(Build.open(folder), data, options.changes(set_), out, overwrite=overwrite)
    with output.reporting(build, as_json):
        check_quality(build)


@app.command()
def load(folder: BuildArgument, port: Port = None, as_json: Json = False) -> None:
    """Send a build's weights to a board that holds the same circuit."""
    from bitquorum.cli import output
    from bitquorum.flow import places
    from bitquorum.flow.store.build import Build

    build = Build.open(folder)
    places.load(build, port)
    if as_json:
        output.document({"weights": build.trained.fingerprint})
    else:
        print(f"The board now holds the weights {build.trained.fingerprint}, until it is programmed or switched off")
