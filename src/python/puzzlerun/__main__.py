"""The `puzzlerun` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Runs the command on this process's arguments, and ends the process."""
    # The command handles Ctrl-C itself, but only if nothing else does.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _native.main(["puzzlerun", *sys.argv[1:]])


if __name__ == "__main__":
    main()
