"""The `fairautoml` command's first instructions."""

import os
import signal
import sys


def main() -> int:
    # A container's first process ignores a signal that it has no handler for, and an import can swallow an exception.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(1))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # a name may be outside the locale
    from .cli import main

    return main()


if __name__ == "__main__":
    sys.exit(main())
