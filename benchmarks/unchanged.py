"""What `compare` makes of a patient who has only moved, by 15° and 15 mm: python -m benchmarks.unchanged PATIENTS"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np
from scipy import ndimage

from benchmarks.alignment import random_move
from benchmarks.common import patient_folders
from brats_viewer import compare
from brats_viewer.case.patient import Criteria, Method, Mode
from brats_viewer.response.comparison import compare_visits


def moved_copy(patient: Path, folder: Path, random: np.random.Generator) -> Path:
    """Interpolated linearly, on a grid that is 20 mm larger on every side."""
    back = random_move(np.array([120, 120, 77]), random)
    back[:3, 3] -= back[:3, :3] @ [20, 20, 20]
    for path in (path for path in patient.glob("*.nii.gz") if "seg" not in path.name):
        image = nib.load(path)
        array, shape = np.ascontiguousarray(image.dataobj, np.float32), np.add(image.shape, 40)
        moved = ndimage.affine_transform(array, back, output_shape=shape, order=1)
        moved *= ndimage.affine_transform(array != 0, back, output_shape=shape, order=0)
        nib.save(nib.Nifti1Image(moved, image.affine), folder / path.name.removesuffix(".gz"))
    return folder


def main(patients: str) -> None:
    """The default model outlines both visits."""
    for number, patient in enumerate(patient_folders(patients)):
        with TemporaryDirectory() as folder:
            moved = moved_copy(patient, Path(folder), np.random.default_rng(number))
            comparison = compare([patient, moved], dates="2025-01-01,2025-04-01")
        summaries = {each.visit.key: each.summary for each in comparison.visits}
        before, after = (each.volumes for each in summaries.values())
        line = [
            patient.name,
            comparison.visits[1].response.category,
            f"whole {after.whole_ml / before.whole_ml - 1:+.1%}",
        ]
        line.append(f"enhancing {before.enhancing_ml} to {after.enhancing_ml} mL")
        for method in Method:
            mixed = replace(comparison.patient, criteria=Criteria(method, Mode.MIXED))
            for extent, burden in compare_visits(mixed, summaries).visits[1].response.burdens.items():
                line += [] if burden.from_baseline is None else [f"{extent} {method} {burden.from_baseline:+.1%}"]
        print(*line, sep=", ", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
