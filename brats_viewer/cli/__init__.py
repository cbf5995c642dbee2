"""The command line. Each command is a module with a `main`, imported on use so that `--help` answers at once."""

import atexit
import gc
import io
import sys
from importlib import import_module

from brats_viewer.core.errors import InputError, explaining_no_memory

_COMMANDS = ("analyze", "batch", "compare", "demo", "doctor", "export", "models", "pacs", "segmentation", "survival")


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    command, rest = (words[0], words[1:]) if words and words[0] in _COMMANDS else ("view", words)
    if command in ("analyze", "compare", "export"):
        # In so short a process, the collector would only walk the libraries' objects, again and again.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        with explaining_no_memory():
            return import_module(f"{__name__}.{command}").main(rest)
    except InputError as error:
        print(f"brats-viewer: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
