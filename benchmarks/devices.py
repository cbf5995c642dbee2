"""Whether the GPU gives the CPU's masks, and how long each takes: python -m benchmarks.devices PACK [PATIENTS]"""

import sys
import time
from pathlib import Path

import numpy as np

from brats_viewer import SegmentationOptions, segment
from brats_viewer.training.segmentation.pack import read_packed


def main(pack: str, patients: str = "8") -> None:
    studies = [read_packed(path)[0] for path in sorted(Path(pack).glob("*.npz"))[: int(patients)]]
    masks = []
    for device in ("auto", "cpu"):
        options = SegmentationOptions(device=device)
        segment(studies[0], options)
        began = time.perf_counter()
        found = [segment(study, options) for study in studies]
        print(f"{found[0].device}: {(time.perf_counter() - began) / len(studies):.2f} s a patient")
        masks.append([each.labels.full(study.grid.shape) for each, study in zip(found, studies, strict=True)])
    for study, on_gpu, on_cpu in zip(studies, *masks, strict=True):
        print(f"{study.patient_id}: {np.count_nonzero(on_gpu != on_cpu)} of {np.count_nonzero(on_cpu)} voxels differ")


if __name__ == "__main__":
    main(*sys.argv[1:])
