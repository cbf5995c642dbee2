"""Time the RTSTRUCT against rt-utils, and have plastimatch read it back: python -m benchmarks.rtstruct PATIENTS

The last patient's T1c and FLAIR are written as oblique DICOM series of three sizes. Both writers start from a case in
memory and end with a file. rt-utils is given the same structures ready on the T1c's grid, and has read the series.
"""

import copy
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np
from pydicom.uid import generate_uid
from rt_utils import RTStructBuilder
from scipy.spatial.transform import Rotation

import brats_viewer as bv
from benchmarks.common import patient_folders, seconds, start_cold
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.core.t1c_voxels import labels_on_t1c
from tests.dicom_files import PROTOCOL, series_datasets, write_series
from tests.dicom_readers import dice_in_the_world, rasterised_by_plastimatch

SHAPES = {"small": (192, 192, 31), "usual": (256, 256, 155), "large": (512, 512, 194)}
STRUCTURES = {
    "Enhancing tumour": [4],
    "Necrosis or non-enhancing": [1],
    "Oedema": [2],
    "Tumour core": [1, 4],
    "GTV": [1, 4],
}
TURN = nib.affines.from_matvec(Rotation.from_euler("xyz", [12, -5, 8], degrees=True).as_matrix())
REPEATS = 3


def outlined_case(patient: Path, shape: tuple[int, ...], folder: Path) -> bv.Case:
    """With the experts' labels."""
    study = bv.load_study(patient)
    labels = bv.load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)
    grid = Grid(shape, study.grid.affine @ np.diag([*np.divide(study.grid.shape, shape), 1]))
    shared = {
        "StudyInstanceUID": generate_uid(),
        "FrameOfReferenceUID": generate_uid(),
        "StudyTime": "0900",
        "StudyID": "1",
    }
    for name, sequence in (("t1ce", bv.Sequence.T1C), ("flair", bv.Sequence.FLAIR)):
        array = Volume(study.scans[sequence].array, study.grid.affine).on(grid).astype(np.int16)
        write_series(folder / "scans" / name, series_datasets(array, TURN @ grid.affine, PROTOCOL[name], **shared))
    nib.save(nib.Nifti1Image(labels, TURN @ study.grid.affine), folder / "labels.nii")
    case = bv.Case(bv.load_study(folder / "scans"))
    case.use(bv.load_label_map(folder / "labels.nii", case.study, "brats2021"))
    return case


def rt_utils_seconds(t1c: Path, masks: dict[str, np.ndarray], path: Path) -> float:
    empty, times = RTStructBuilder.create_new(str(t1c)), []
    masks = {name: np.ascontiguousarray(mask.transpose(1, 0, 2)) for name, mask in masks.items()}
    for _ in range(REPEATS):
        structures = copy.copy(empty)
        structures.ds = copy.deepcopy(empty.ds)
        began = time.perf_counter()
        for name, mask in masks.items():
            structures.add_roi(mask, name=name)
        structures.save(str(path))
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def main() -> None:
    start_cold()
    patient = patient_folders(sys.argv[1])[-1]
    for size, shape in SHAPES.items():
        with TemporaryDirectory() as name:
            folder = Path(name)
            case, t1c, path = outlined_case(patient, shape, folder), folder / "scans" / "t1ce", folder / "ours.dcm"
            results, labels = bv.compute_results(case.snapshot()), labels_on_t1c(case.study, case.mask.labels)
            masks = {name: np.isin(labels, values) for name, values in STRUCTURES.items()}
            write = partial(bv.write_rtstruct, results, path, overwrite=True)
            with_margin, ours = seconds(partial(write, margin_mm=15), REPEATS), seconds(write, REPEATS)
            theirs = rt_utils_seconds(t1c, masks, folder / "theirs.dcm")
            reading = seconds(partial(bv.load_label_map, path, case.study), REPEATS)
            images = rasterised_by_plastimatch(path, t1c, folder / "back")
            dice = min(
                dice_in_the_world(images[name], mask, case.study.t1c_grid.affine) for name, mask in masks.items()
            )
            print(
                f"{size} {shape}: {ours:.2f} s, rt-utils {theirs:.2f} s, ratio {theirs / ours:.1f}; with 15 mm "
                f"{with_margin:.2f} s; opening it {reading:.2f} s; lowest Dice by plastimatch {dice:.4f}"
            )


if __name__ == "__main__":
    main()
