"""The desktop build's entry point."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    if sys.stdout is None:  # Windows gives a program without a console none, and libraries write to them all the same
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    multiprocessing.freeze_support()  # helper processes start as copies of this program
    from brats_viewer.cli import main

    sys.exit(main())
