"""Whether torch on the best device gives the masks of numpy on the CPU: python -m benchmarks.devices COHORT [MOST]"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from brats_viewer import SegmentationOptions, segment
from brats_viewer.core.study import Study
from brats_viewer.segmentation import inference
from brats_viewer.training.segmentation.patients import cohort_patients


def masks_on(device: str, studies: list[Study], library: str) -> list[np.ndarray]:
    options = SegmentationOptions(device=device)
    inference._loaded.clear()
    segment(studies[0], options)
    began = time.perf_counter()
    found = [segment(study, options) for study in studies]
    print(f"{library} on {found[0].device}: {(time.perf_counter() - began) / len(studies):.2f} s a patient")
    return [each.labels.full(study.grid.shape) for each, study in zip(found, studies, strict=True)]


def main(cohort: str, most: str = "8") -> None:
    studies = [patient.read()[0] for patient in cohort_patients(Path(cohort))[: int(most)]]
    in_numpy = masks_on("cpu", studies, "numpy")
    with patch.object(inference, "_runs_in_numpy", return_value=False):
        in_torch = masks_on("auto", studies, "torch")
    for study, one, other in zip(studies, in_numpy, in_torch, strict=True):
        print(f"{study.patient_id}: {np.count_nonzero(one != other)} of {np.count_nonzero(one)} voxels differ")


if __name__ == "__main__":
    main(*sys.argv[1:])
