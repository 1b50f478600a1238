"""The command that looks at the machine."""

from bitquorum.cli.options import Json, app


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
