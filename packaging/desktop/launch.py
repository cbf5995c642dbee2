"""The desktop build's entry point."""

import multiprocessing
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()  # helper processes start as copies of this program
    from brats_viewer.cli import main

    sys.exit(main())
