"""The report's time, and a batch of copies of real patients: time, memory, and the table after a kill.

python -m benchmarks.cohort PATIENTS [COUNT] [--resume]
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.common import in_fresh_process, patient_folders, seconds


def report_seconds(patient: Path) -> tuple[float, float]:
    """The first report of a process with its imports, and the median of later ones, each with new content."""
    import brats_viewer as bv

    case = bv.Case(bv.load_study(patient))
    case.use(bv.segment(case.study))
    times, results = [], None
    for step in range(4):
        case.clinical = bv.Clinical(age_years=60.5 + step)
        case.mask.apply(bv.brush(case.study.grid.shape, (110 + 9 * step, 120, 70), (120, 120, 70), 4, 4))
        results = bv.compute_results(case.snapshot(), results)
        times.append(seconds(partial(write_report, results)))
    return times[0], sorted(times[1:])[1]


def write_report(results: object) -> None:
    from brats_viewer.export.report.pdf import report_pdf

    report_pdf(results)


def group_memory_gb(group: int) -> float:
    """Resident, summed over the batch's processes."""
    pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            pages += int(fields[21]) if int(fields[2]) == group else 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e9


def run_batch(folder: Path, out: str, kill_after: int | None = None) -> tuple[float, dict[int, float]]:
    """Its seconds, and its peak memory by the number of patients done."""
    command = ["batch", folder / "cohort", "--clinical", folder / "ages.csv", "--out", folder / out]
    began, peaks = time.perf_counter(), {}
    with subprocess.Popen(
        [sys.executable, "-m", "brats_viewer", *command], stderr=subprocess.DEVNULL, start_new_session=True
    ) as batch:
        while batch.poll() is None:
            done = len(list((folder / out).glob("*/result.json")))
            peaks[done] = max(peaks.get(done, 0), group_memory_gb(batch.pid))
            if kill_after and done >= kill_after:
                os.killpg(batch.pid, signal.SIGKILL)
            time.sleep(0.1)
    assert kill_after or batch.returncode == 0
    return time.perf_counter() - began, peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patients")
    parser.add_argument("count", type=int, nargs="?", default=70)
    parser.add_argument("--resume", action="store_true", help="also kill a second batch halfway, and resume it")
    given = parser.parse_args()
    patients = patient_folders(given.patients)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["BRATS_VIEWER_HOME"] = str(folder / "home")
        print("Report: {:.2f} s the first time, then {:.2f} s".format(*in_fresh_process(report_seconds, patients[0])))
        for number, patient in zip(range(given.count), cycle(patients)):
            shutil.copytree(patient, folder / "cohort" / f"P{number:03}")
        (folder / "ages.csv").write_text("id,age\n" + "".join(f"P{n:03},{40 + n % 40}\n" for n in range(given.count)))
        spent, peaks = run_batch(folder, "whole")
        quarters = [max(gb for done, gb in peaks.items() if min(4 * done // given.count, 3) == q) for q in range(4)]
        print(f"Batch of {given.count}: {spent:.0f} s, {spent / given.count:.2f} s each")
        print(f"Peak memory by quarter: {', '.join(f'{gb:.2f}' for gb in quarters)} GB")
        print(f"Again, with nothing to do: {run_batch(folder, 'whole')[0]:.1f} s")
        if given.resume:
            run_batch(folder, "killed", kill_after=given.count // 2)
            run_batch(folder, "killed")
            whole, resumed = ((folder / out / "cohort.csv").read_bytes() for out in ("whole", "killed"))
            print(f"Killed halfway and resumed: {'the same table' if whole == resumed else 'ANOTHER TABLE'}")


if __name__ == "__main__":
    main()
