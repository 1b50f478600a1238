"""Running a tool that a wheel holds as WebAssembly, with YoWASP's runtime.

Inside such a tool the system's temporary folder is another, private one. So it runs in the folder that holds its files,
and is given relative paths only.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from bitquorum import process, progress
from bitquorum.record import digest


@dataclass(frozen=True)
class Program:
    """A tool in a wheel. It is called through the running interpreter, since under pipx it is not on PATH."""

    name: str
    package: str
    call: str
    """Python that runs the tool on the list `arguments`, given that `package` and `yowasp_runtime` are imported."""
    first_run: str = ""
    """What to tell the user about the time that compiling it takes."""

    def run(self, arguments: Sequence[str], folder: Path, log: Path, seconds: float | None = None) -> None:
        """Run the tool in `folder`, appending its output to `log`. It is stopped after `seconds`."""
        kept = process.cache() / "yowasp"
        kept.mkdir(exist_ok=True)
        env = {"YOWASP_CACHE_DIR": str(kept)}
        compiled = kept / digest(self.call, version(self.package), version("wasmtime"))
        # A tool's first call compiles it, and two such calls at once corrupt its cache.
        with FileLock(compiled.with_suffix(".lock")), process.scratch() as name:
            if not compiled.exists():
                progress.say(f"Compiling {self.name} for this machine, once. {self.first_run}".strip())
                process.run(self.name, self._command(self.call, ["--help"]), Path(name), Path(name) / "log", env)
                compiled.touch()
        process.run(self.name, self._command(f"sys.exit({self.call})", arguments), folder, log, env, seconds)

    def _command(self, statement: str, arguments: Sequence[str]) -> list[str]:
        script = f"import sys, yowasp_runtime, {self.package}; arguments = sys.argv[1:]; {statement}"
        return [sys.executable, "-P", "-c", script, *arguments]
