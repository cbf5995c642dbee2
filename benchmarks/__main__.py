"""Time everything that a user waits for: python -m benchmarks PATIENTS [RAW...] [--cascade FILES] [--only PART...]

It needs a display of 1366x768 or more, and a machine that is doing nothing else.
"""

import argparse
import subprocess
import sys


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patients", help="a folder of BraTS patients with their label maps")
    parser.add_argument("raw", nargs="*", help="raw studies")
    parser.add_argument("--cascade", help="the folder with the cascade's published files")
    parser.add_argument("--only", nargs="+", metavar="PART")
    given = parser.parse_args()
    parts = {
        "commands": [given.patients, *given.raw],
        "window": [given.patients, *given.raw],
        "segmentation": [given.patients, *filter(None, [given.cascade])],
        "features": [given.patients],
        "survival": [],
        "rtstruct": [given.patients],
        "cohort": [given.patients],
    }
    if zips := [study for study in given.raw if study.endswith(".zip")]:
        parts["pacs"] = zips[:1]
    if unknown := set(given.only or ()) - parts.keys():
        parser.error(f"{', '.join(unknown)} is not one of {', '.join(parts)}")
    failures = 0
    for part in given.only or parts:
        print(f"\n== {part}", flush=True)
        failures += subprocess.call([sys.executable, "-m", f"benchmarks.{part}", *parts[part]]) != 0
    return failures


if __name__ == "__main__":
    sys.exit(main())
