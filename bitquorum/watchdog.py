"""The program that ends a tool whose command was killed outright, and so could not end the tool itself.

It reads the tool's process id from its standard input, and acts when that pipe closes, which the system sees to.
"""

import sys
from contextlib import suppress


def end(pid: int) -> None:
    """Kill a process and all that it has started."""
    import psutil  # One of these programs starts with every tool, and hardly any gets this far.

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.suspend()  # Otherwise it could start another child while we end these.
        for child in process.children():
            end(child.pid)
        process.kill()


if __name__ == "__main__":
    end(int(sys.stdin.read()))
