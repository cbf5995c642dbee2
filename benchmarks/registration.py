"""Registering one study's sequences, beside elastix: python -m benchmarks.registration PATIENTS [PYTHON]

PYTHON is an interpreter that has itk-elastix. The patients' sequences were aligned by their publishers.
"""

import sys
import time
from dataclasses import replace
from itertools import cycle

import numpy as np
from scipy import ndimage

from benchmarks.alignment import random_move, with_elastix, worst_error_mm
from benchmarks.common import patient_folders
from brats_viewer import load_study
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.study import Scan, Sequence
from brats_viewer.intake.prepare.register import Registration

_SLICE_MM = 5


def main(patients: str, elastix: str | None = None) -> None:
    print("patient, sequence: worst error in the brain and CPU time")
    random, others = np.random.default_rng(0), cycle((Sequence.FLAIR, Sequence.T2, Sequence.T1))
    for folder, sequence in zip(patient_folders(patients), others, strict=False):
        study = load_study(folder)
        affine, back = study.grid.affine, random_move(np.argwhere(study.brain).mean(axis=0), random)
        image = ndimage.affine_transform(study.scans[sequence].array.astype(np.float32), back, order=1)
        image = ndimage.uniform_filter1d(image, _SLICE_MM, axis=2).clip(0)
        brain = ndimage.affine_transform(study.brain, back, order=0)
        moved = replace(study, scans={Sequence.T1C: Scan.of(image, brain)}, brain=brain)
        true = affine @ back @ np.linalg.inv(affine)
        began = time.process_time()
        found = Registration(Volume(study.scans[Sequence.T1C].array, affine)).transform_of(
            Volume(image * brain, affine)
        )
        seconds = time.process_time() - began
        line = f"{folder.name}, {sequence.title}: {worst_error_mm(found, true, moved):.2f} mm, {seconds:.2f} s"
        if elastix:
            found, seconds = with_elastix(elastix, study, moved)
            line += f"; elastix {worst_error_mm(found, true, moved):.2f} mm, {seconds:.2f} s"
        print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
