"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import signal
import sys
from importlib import import_module

from bitquorum.cli.options import app
from bitquorum.errors import BitquorumError, CheckError

# Each module adds its commands, and `--help` lists them in this order.
for _module in ("building", "predicting", "exploring", "studying", "doctor"):
    import_module(f"bitquorum.cli.{_module}")


def main() -> None:
    # Unwind on `kill` as on Ctrl-C, which stops any running tool and removes its temporary folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="bitquorum")
    except (BitquorumError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        print(f"error: {message}", file=sys.stderr)
        sys.exit(1 if isinstance(error, CheckError) else 2)
