"""A clinic's waits beside another release's, in turns: python -m benchmarks.waits CHECKOUT PATIENT...

The window's are those of `benchmarks.window`, as each release has it. They need a display.
"""

import os
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import seconds

_ROUNDS = 3
_IN_WINDOW = "import sys, pathlib, benchmarks.window as w; w.one_patient('window', pathlib.Path(sys.argv[1]))"


def run(checkout: Path, *words: object) -> str:
    command, environment = [sys.executable, *map(str, words)], os.environ | {"PYTHONPATH": "."}
    return subprocess.run(command, cwd=checkout, env=environment, check=True, capture_output=True, text=True).stdout


def main(checkout: str, *patients: str) -> None:
    releases = {"other": Path(checkout), "this": Path(__file__).parents[1]}
    with TemporaryDirectory() as scratch:
        os.environ["BRATS_VIEWER_HOME"] = os.environ["TMPDIR"] = scratch
        for patient in (Path(each).resolve() for each in patients):
            times: dict[str, list[float]] = {name: [] for name in releases}
            for number in range(1 + _ROUNDS):
                for name, release in releases.items():
                    words = ("analyze", patient, "--age", 60, "--out", Path(scratch, f"{patient.name}{name}{number}"))
                    times[name].append(seconds(partial(run, release, "-m", "brats_viewer", *words)))
            other, this = (statistics.median(each[1:]) for each in times.values())  # the first compiles kernels
            print(f"{patient.name}: analyze {other:.2f} s in the other, {this:.2f} s in this, ratio {other / this:.2f}")
            for name, release in releases.items():
                for line in run(release, "-c", _IN_WINDOW, patient).splitlines():
                    print(f"  {name} {line}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
