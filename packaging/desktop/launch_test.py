"""Try a desktop build as a new user would: launch_test.py [--patient PATIENT]... COMMAND...

COMMAND starts the program, with anything that it needs before it. This script needs only the standard library.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

WINDOW_SECONDS = 180


def segmentation_is_stored(home: Path) -> bool:
    for case in home.glob("cases/*.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(case)) as database:
            return database.execute("SELECT count(*) FROM steps").fetchone()[0] > 0
    return False


def try_window(command: list[str], home: Path) -> None:
    deadline = time.monotonic() + WINDOW_SECONDS
    with subprocess.Popen(command, env=os.environ | {"BRATS_VIEWER_HOME": str(home)}) as window:
        try:
            while not segmentation_is_stored(home):
                assert window.poll() is None, "the window closed"
                assert time.monotonic() < deadline, "the window stored no outline"
                time.sleep(0.2)
        finally:
            window.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patient", action="append", default=[])
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["BRATS_VIEWER_HOME"] = str(Path(scratch, "home"))
        subprocess.run([*arguments.command, "doctor"], check=True)
        for number, patient in enumerate(["demo", *arguments.patient]):
            out, words = Path(scratch, f"out{number}"), ["analyze", patient] if number else ["demo"]
            subprocess.run([*arguments.command, *words, "--out", out], check=True)
            assert json.loads((out / "result.json").read_bytes())["volumes_ml"]["whole"] > 1
            assert (out / "report.pdf").read_bytes().startswith(b"%PDF")
            try_window([*arguments.command, patient], Path(scratch, f"home{number}"))
    print("The build works.")


if __name__ == "__main__":
    main()
