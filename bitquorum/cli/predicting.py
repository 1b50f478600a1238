"""The command that answers a user's rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from bitquorum.cli import options
from bitquorum.cli.options import BuildArgument, Into, Json, Port, Set, Sim, app
from bitquorum.errors import InputError


@app.command()
def predict(
    folder: BuildArgument,
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A table with training's columns, recordings, or - for stdin.")
    ],
    on: Annotated[Literal["model", "rtl", "virtual-board", "board"], typer.Option(help="What answers.")] = "model",
    port: Port = None,
    check: Annotated[bool, typer.Option("--check", help="Compare each answer with the model's.")] = False,
    least_sure: Annotated[
        int | None, typer.Option(metavar="K", min=1, help="List only the K rows most worth labelling.")
    ] = None,
    learn: Annotated[bool, typer.Option("--learn", help="Spiking neurons learn each row after answering it.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read spiking neurons' weights back into a new build.")
    ] = None,
    into: Into = None,
    sim: Sim = None,
    set_: Set = None,
    as_json: Json = False,
) -> None:
    """Print one CSV line for each row of a table, or each window of some recordings, in order."""
    from bitquorum.circuit.answers import Answers
    from bitquorum.data.encoding import Rows, read_rows
    from bitquorum.data.files.reader import refuse_skip
    from bitquorum.data.signals.encoding import NewWindows
    from bitquorum.export import text
    from bitquorum.flow import predict
    from bitquorum.flow.store.build import Build
    from bitquorum.settings import design_file
    from bitquorum.settings.data import FILE_FORM

    if port and on != "board":
        raise InputError("--port needs --on board, as in --on board --port /dev/ttyUSB0")
    if into and on != "virtual-board":
        raise InputError("--into needs --on virtual-board. A real board gets its weights from `bitquorum load`")
    if check and on == "model":
        raise InputError("--check compares with the model, so it needs --on rtl, virtual-board or board")
    build, changes = Build.open(folder), options.changes(set_)
    of_signal = {"signal.recording"} if build.design.is_signal else set()
    if others := set(changes) - set(FILE_FORM) - of_signal:
        raise InputError(f"{min(others)} does not say how a file is read, so it cannot change for `predict`")
    if changes.get("data.skip") and not data.is_dir():
        refuse_skip(data)
    # The training file's settings are hints for this one, and a decimal mark that is given here replaces its own.
    design, schema = design_file.changed(build.design, changes), build.trained.encoding
    rows: Rows | NewWindows
    if build.design.is_signal:
        rows = predict.read_windows(build.trained, data, design)
    else:
        rows = read_rows(data, schema.replaced(decimal=design.data.decimal or schema.decimal), design.data)
    place = None
    if on != "model":
        from bitquorum.flow.places import Place

        place = Place(on, sim.value if sim else None, port, Build.open(into) if into else None)
    batches: Iterable[Answers]
    if learn or out or (build.trained.ensemble.learns and on == "board"):
        from bitquorum.flow.spiking import learning

        if isinstance(rows, NewWindows):
            raise InputError("--learn and --out are for spiking neurons, and this is a core for signals")
        batches = [learning.answer_and_keep(build, learning.Batch(rows.words, learn), place, check, out)]
    else:
        batches = predict.answered(build, rows.words, place)
        batches = predict.checked(build, rows.words, batches) if check else batches
    frame = predict.predictions(build.trained, rows, batches, least_sure)
    for name in frame.columns.intersection(["agreement", "spread"]):
        frame[name] = text.significant(frame[name].to_numpy())
    if as_json:
        from bitquorum.cli import output

        output.document({"predictions": frame.to_dict("records")})
    else:
        print(text.to_csv(frame), end="")
