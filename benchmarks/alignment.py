"""Aligning visits, beside elastix: python -m benchmarks.alignment PATIENTS [--elastix PYTHON] [--pack FOLDER]

PYTHON is an interpreter that has itk-elastix. FOLDER is the training pack, for the check that heads match.
"""

import argparse
import json
import subprocess
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from benchmarks.common import patient_folders
from brats_viewer import load_label_map, load_study
from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.core.labels import Region
from brats_viewer.core.study import Scan, Sequence, Study
from brats_viewer.response.alignment import align_visits, fit_heads, heads_of
from brats_viewer.training.segmentation.pack import read_packed

CHANGES = ("moved", "cavity", "grown")
SCANNED_TWICE = {"BraTS-SSA-00076-000": "BraTS-SSA-00081-000", "BraTS-SSA-00115-000": "BraTS-SSA-00121-000"}


def random_move(centre: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """4x4, from the voxels of a head that has turned by 15° about `centre` and shifted by 15 mm, back to its own."""
    axis, shift = (each / np.linalg.norm(each) for each in random.normal(size=(2, 3)))
    back = np.eye(4)
    back[:3, :3] = Rotation.from_rotvec(15 * axis, degrees=True).as_matrix()
    back[:3, 3] = centre - back[:3, :3] @ (centre + 15 * shift)
    return back


def later_visit(study: Study, labels: np.ndarray, change: str, random: np.random.Generator) -> tuple[Study, np.ndarray]:
    """The T1c of `study` turned by 15° and shifted by 15 mm, with other shading and noise; and the way back, 4x4.

    The tumour core is replaced by fluid for the `change` 'cavity', and is half as wide again for 'grown'.
    """
    image, core = study.scans[Sequence.T1C].array * study.brain, Region.CORE.voxels_in(labels)
    image, typical = image.astype(np.float32), np.median(image[study.brain])
    if change == "cavity":
        image[ndimage.binary_dilation(core, iterations=4) & study.brain] = 0.3 * typical
    if change == "grown":
        middle = np.argwhere(core).mean(axis=0)
        enlarged = [ndimage.affine_transform(each, [2 / 3] * 3, middle / 3, order=0) for each in (image, labels)]
        image = np.where((enlarged[1] > 0) & study.brain, enlarged[0], image)
    back = random_move(np.argwhere(study.brain[::4, ::4, ::4]).mean(axis=0) * 4, random)
    brain = ndimage.affine_transform(study.brain, back, order=0)
    shading = 1.3 * np.exp(np.linspace(-0.15, 0.15, image.shape[1], dtype=np.float32))[:, None]
    noise = 0.03 * typical * random.standard_normal(image.shape, np.float32)
    image = ((ndimage.affine_transform(image, back, order=1) + noise) * shading).clip(1) * brain
    scans = {Sequence.T1C: Scan.of(image.astype(np.float32), brain)}
    later = replace(study, scans=scans, brain=brain, brain_box=bounding_box(brain))
    return later, study.grid.affine @ back @ np.linalg.inv(study.grid.affine)


def worst_error_mm(found: np.ndarray, true: np.ndarray, later: Study) -> float:
    """Over the brain."""
    voxels = 4 * np.argwhere(later.brain[::4, ::4, ::4])
    points = later.grid.affine @ np.column_stack([voxels, np.ones(len(voxels))]).T
    return float(np.linalg.norm((found - true) @ points, axis=0).max())


def with_elastix(python: str, study: Study, later: Study) -> tuple[np.ndarray, float]:
    """The transform and the CPU seconds. Both studies have one grid."""
    with TemporaryDirectory() as folder:
        for name, each in (("fixed", study), ("moving", later)):
            np.save(Path(folder, name), (each.scans[Sequence.T1C].array * each.brain).astype(np.float32))
        script = Path(__file__).with_name("elastix_rigid.py")
        answer = json.loads(subprocess.check_output([python, script, folder]))
    return study.grid.affine @ np.linalg.inv(answer["to_moving"]) @ np.linalg.inv(study.grid.affine), answer["seconds"]


def compare_aligners(patients: str, elastix: str | None) -> None:
    """Elastix is slow, so it gets one of the three changes for each patient, in turn."""
    print("patient, change: worst error in the brain and CPU time")
    for number, folder in enumerate(patient_folders(patients)):
        study = load_study(folder)
        labels = load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)
        for change in CHANGES:
            later, true = later_visit(study, labels, change, np.random.default_rng([number, CHANGES.index(change)]))
            began = time.process_time()
            fit = align_visits(study, later)
            line = f"{time.process_time() - began:.2f} s, likeness {fit.likeness:.2f}"
            line = f"{folder.name}, {change}: {worst_error_mm(fit.transform, true, later):.3f} mm, {line}"
            if elastix and change == CHANGES[number % 3]:
                transform, seconds = with_elastix(elastix, study, later)
                line += f"; elastix {worst_error_mm(transform, true, later):.3f} mm, {seconds:.2f} s"
            print(line, flush=True)


def compare_heads(pack: Path) -> None:
    """The likeness of the people who were scanned twice, and of each scan with the next in the pack."""
    for first, second in SCANNED_TWICE.items():
        studies = (read_packed(pack / f"{name}.npz")[0] for name in (first, second))
        print(f"{first} and {second}: {fit_heads(*heads_of(*studies)).likeness:.2f}")
    studies = (read_packed(path)[0] for path in sorted(pack.glob("*.npz")) if path.stem not in SCANNED_TWICE.values())
    others = [fit_heads(*heads_of(*pair)).likeness for pair in pairwise(studies)]
    print(f"{len(others)} pairs of different people: median {np.median(others):.2f}, highest {np.sort(others)[-3:]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patients", nargs="?")
    parser.add_argument("--elastix", metavar="PYTHON")
    parser.add_argument("--pack", metavar="FOLDER", type=Path)
    given = parser.parse_args()
    if given.patients:
        compare_aligners(given.patients, given.elastix)
    if given.pack:
        compare_heads(given.pack)
