"""`segment` beside another release's: python -m benchmarks.two_releases CHECKOUT time|healthy COHORT [MOST]

`time` runs on the patients as they are. `healthy` runs on each tumour-free hemisphere, joined to its mirror image.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np

from benchmarks.common import patient_folders
from brats_viewer.training.segmentation.patients import cohort_patients

# It uses only what every release has.
_SEGMENT_EACH = """
import sys, time
from brats_viewer import SegmentationOptions, load_study, segment
for folder in sys.argv[1:]:
    study = load_study(folder)
    began = time.perf_counter()
    labels = segment(study, SegmentationOptions("unet", "cpu")).labels
    print(time.perf_counter() - began, (labels.values() > 0).sum() / 1000)
"""


def segmented(checkout: Path, folders: list[Path]) -> np.ndarray:
    """Seconds and millilitres for each of `folders`, in a new process of the release at `checkout`."""
    command = [sys.executable, "-c", _SEGMENT_EACH, *(str(folder.resolve()) for folder in folders)]
    printed = subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": "."}, text=True)
    return np.loadtxt(printed.splitlines(), ndmin=2)


def healthy_brains(cohort: Path, out: Path) -> Iterator[Path]:
    for patient in cohort_patients(cohort):
        study, labels = patient.read()
        middle = len(labels) // 2
        for half in (np.arange(middle), np.arange(len(labels) - 1, middle - 1, -1)):
            if not labels[half].any():
                (folder := out / patient.name).mkdir()
                for sequence, scan in study.scans.items():
                    twice = scan.array[np.concatenate([half, half[::-1]])]
                    nib.save(nib.Nifti1Image(twice, np.diag([-1, -1, 1, 1])), folder / f"{sequence.value}.nii")
                yield folder


def main(checkout: str, task: str, cohort: str, most: str = "1000") -> None:
    releases = {"other": Path(checkout), "this": Path(__file__).parents[1]}
    if task == "time":
        folders = patient_folders(cohort)[: int(most)]
        for name, release in releases.items():
            cold, *warm = segmented(release, [folders[0], *folders])[:, 0]
            print(f"{name}: first call {cold:.2f} s; then {np.mean(warm):.2f} s a patient, {np.round(warm, 2)}")
        return
    with TemporaryDirectory() as scratch:
        folders = list(islice(healthy_brains(Path(cohort), Path(scratch)), int(most)))
        print("mL marked in", ", ".join(folder.name for folder in folders))
        for name, release in releases.items():
            print(f"{name}: {segmented(release, folders)[:, 1]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
