"""Runs the tutorial's commands. `python -m tests.examples.tutorial` writes their output into its page."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.export.firmware import CC

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
STEP = re.compile(r"^```sh\n(?P<commands>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```\n)?", re.M | re.S)


def with_fresh_output(page, folder):
    """Return the page, with all that each block of commands prints below it, but for lines that it has shown before."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shown = set()

    def run(step):
        script = f'cc() {{ {shlex.join(CC)} "$@"; }}\n{step["commands"]}'
        done = subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        new = [line for line in dict.fromkeys(done.stdout.splitlines(keepends=True)) if line not in shown]
        shown.update(new)
        return f"```sh\n{step['commands']}```\n" + (f"\n```text\n{''.join(new)}```\n" if new else "")

    return STEP.sub(run, page)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        PAGE.write_text(with_fresh_output(PAGE.read_text(), folder))
