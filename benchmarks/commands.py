"""Whole commands and Python calls, cold and warm, at three sizes: python -m benchmarks.commands PATIENTS [RAW...]

Cold is the first run after installing: no compiled kernels and no data folder.
"""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import in_fresh_process, patient_folders, peak_gb, seconds, start_cold, three_sizes


def peer_pipeline(folder: str) -> None:
    """MONAI's network, then pyradiomics as usually called. With random weights, the label map is measured."""
    from benchmarks.features import pyradiomics_as_usual
    from benchmarks.segmentation import monai
    from brats_viewer import load_label_map, load_study

    study = load_study(folder)
    monai([study], cropped=False)
    pyradiomics_as_usual(study, load_label_map(study.label_maps[0], study).labels.full(study.grid.shape))


def process(words: list[object], repeats: int) -> tuple[float, float, float]:
    """Seconds cold and warm, and the peak memory."""
    start_cold()
    run = partial(subprocess.run, [sys.executable, *map(str, words)], check=True, capture_output=True)
    cold = seconds(run)
    return (
        cold,
        seconds(run, repeats) if repeats else cold,
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6,
    )


def python_calls(folder: Path, out: Path) -> None:
    """Each step's first call, with its imports, and the median of later ones."""
    import brats_viewer as bv

    start_cold()

    def timed(title: str, work: Callable[[], object]) -> object:
        made = []
        first = seconds(lambda: made.append(work()))
        print(f"  {title:<28}{first:8.2f}{seconds(work, 3):8.2f}{peak_gb():8.2f}", flush=True)
        return made[0]

    case = bv.Case(timed("load_study", lambda: bv.load_study(folder)))
    case.use(timed("segment", lambda: bv.segment(case.study)))
    case.clinical = bv.Clinical(age_years=60)
    results = timed("compute_results", lambda: bv.compute_results(case.snapshot()))
    timed("write_results", lambda: bv.write_results(results, out, overwrite=True))


def main(patients: str, *raw_studies: str) -> None:
    def report(title: str, *words: object, repeats: int = 3) -> float:
        cold, warm, gb = in_fresh_process(process, list(words), repeats)
        print(f"  {title:<28}{cold:8.2f}{warm:8.2f}{gb:8.2f}", flush=True)
        return warm

    with TemporaryDirectory() as scratch:
        os.environ["TMPDIR"] = scratch
        out, program = Path(scratch, "out"), ("-m", "brats_viewer")
        sizes = in_fresh_process(three_sizes, patient_folders(patients)[-1], Path(scratch))
        options = ("--out", out, "--age", 60, "--overwrite")
        print(f"{'Command line':<30}{'cold s':>8}{'warm s':>8}{'peak GB':>8}")
        for words in (["--help"], ["models", "list"], ["doctor"]):
            report(" ".join(words), *program, *words)
        inputs = sizes | {Path(raw).name[:18]: raw for raw in raw_studies}
        ours = {title: report(f"analyze, {title}", *program, "analyze", at, *options) for title, at in inputs.items()}
        report("export --stl", *program, "export", sizes["usual"], "--stl", out, "--overwrite")
        code = "import sys, benchmarks.commands as c; c.peer_pipeline(sys.argv[1])"
        peer = report("MONAI and pyradiomics, usual", "-c", code, sizes["usual"], repeats=0)
        print(f"  analyze is {peer / ours['usual']:.1f} times as fast")
        for title, folder in sizes.items():
            print(f"Python, {title}")
            in_fresh_process(python_calls, folder, out)


if __name__ == "__main__":
    main(*sys.argv[1:])
