"""The command that answers a user's rows."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bitquorum.cli import options
from bitquorum.cli.options import BuildArgument, Json, Set, Sim, app
from bitquorum.errors import InputError


class Place(StrEnum):
    model = "model"
    rtl = "rtl"


@app.command()
def predict(
    folder: BuildArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table with the columns that training used.")],
    on: Annotated[Place, typer.Option(help="What answers.")] = Place.model,
    sim: Sim = None,
    set_: Set = None,
    as_json: Json = False,
) -> None:
    """Print one CSV line for each row of a table, in order."""
    from bitquorum.cli import output
    from bitquorum.data import read_rows
    from bitquorum.flow import predict, text
    from bitquorum.flow.build import Build
    from bitquorum.spec import design_file

    build, changes = Build.open(folder), options.changes(set_)
    if others := set(changes) - {f"data.{key}" for key in ("header", "delimiter", "decimal", "encoding", "sheet")}:
        raise InputError(f"{min(others)} does not say how a file is read, so it cannot change for `predict`")
    rows = read_rows(data, build.trained.table, design_file.from_values(changes).data)
    batches = (
        predict.on_model(build, rows.codes)
        if on is Place.model
        else predict.on_rtl(build, rows.codes, sim.value if sim else None)
    )
    frame = predict.predictions(build.trained, rows, batches)
    if as_json:
        output.document({"predictions": frame.to_dict("records")})
    else:
        print(text.to_csv(frame), end="")
