"""The commands that look at builds and at the machine."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bitquorum.cli.options import Json, app
from bitquorum.errors import CheckError


class Form(StrEnum):
    table = "table"
    markdown = "markdown"
    csv = "csv"
    json = "json"


@app.command()
def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="BUILD...", help="Build folders. The first is the baseline.")
    ],
    form: Annotated[Form, typer.Option("--format", help="How to print the comparison.")] = Form.table,
    fail_above: Annotated[
        list[str] | None,
        typer.Option(metavar="METRIC=LIMIT", help="Exit with 1 if a build is this much worse, as in luts=3%."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show reports side by side, with their differences from the first."""
    from bitquorum import progress
    from bitquorum.cli import output
    from bitquorum.flow import text
    from bitquorum.flow.build import Build
    from bitquorum.flow.compare import Comparison, Gate

    comparison = Comparison([Build.open(folder) for folder in folders])
    warnings, failures = comparison.warnings(), comparison.failures([Gate.parse(gate) for gate in fail_above or []])
    if as_json or form is Form.json:
        builds = [
            {
                "build": name,
                "changes": {key: comparison.changes(key)[k] for key in comparison.values},
                "report": report.to_dict(),
            }
            for k, (name, report) in enumerate(zip(comparison.names, comparison.reports, strict=True))
        ]
        output.document({"builds": builds, "warnings": warnings, "failures": failures})
    elif form is Form.table:
        output.frame(comparison.table())
    else:
        print(text.to_csv(comparison.numbers()) if form is Form.csv else text.to_markdown(comparison.table()), end="")
    for warning in warnings:
        progress.say(f"warning: {warning}")
    if failures:
        raise CheckError("\n  ".join(["--fail-above is exceeded:", *failures]))


@app.command()
def doctor(as_json: Json = False) -> None:
    """Show which tools are found, and their versions."""
    from bitquorum.cli import output
    from bitquorum.toolchain.doctor import examine

    findings = examine()
    if as_json:
        output.document(findings)
    else:
        output.labelled((name, f"{each.version or 'not found'} ({each.remark})") for name, each in findings.items())
