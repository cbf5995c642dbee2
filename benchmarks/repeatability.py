"""How far the sum of products moves when the tumour has not changed: python -m benchmarks.repeatability PATIENTS"""

import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from benchmarks.common import patient_folders
from brats_viewer import analyze
from brats_viewer.case.results import Results
from brats_viewer.core.lesion_edits import Extent

DEGREES = (5, 10)
MEASURES = ("targets' sum of products", "enhancing volume", "first lesion's product on FLAIR", "whole volume")


def turned_copy(patient: Path, folder: Path, degrees: float, random: np.random.Generator) -> Path:
    """The head turned about a random axis, on the same grid: scans by cubic splines, the label map by nearest voxel."""
    axis = random.normal(size=3)
    turn = Rotation.from_rotvec(degrees * axis / np.linalg.norm(axis), degrees=True).as_matrix()
    folder.mkdir()
    for path in patient.glob("*.nii.gz"):
        image = nib.load(path)
        array, centre = np.ascontiguousarray(image.dataobj, np.float32), np.array(image.shape) / 2
        turned = ndimage.affine_transform(array, turn, centre - turn @ centre, order=0)
        if "seg" not in path.name:
            brain = np.nonzero(turned)
            turned[brain] = ndimage.map_coordinates(array, turn @ brain + (centre - turn @ centre)[:, None]).clip(1)
        nib.save(nib.Nifti1Image(turned, image.affine), folder / path.name.removesuffix(".gz"))
    return folder


def by_experts_and_model(patient: Path) -> tuple[Results, Results]:
    return analyze(patient, mask=next(patient.glob("*seg.nii*"))), analyze(patient)


def changes(first: Results, second: Results) -> list[float]:
    """In per cent, for each of `MEASURES`. The targets are those of the extent that leads in `first`."""
    extent = first.findings.lesions[0].leading_extent
    before, after = (_sizes(each, extent) for each in (first, second))
    return [100 * (now / then - 1) if then else np.nan for then, now in zip(before, after, strict=True)]


def _sizes(results: Results, extent: Extent) -> list[float]:
    flair = results.findings.lesions[0].flair
    return [
        results.findings.sum_of_products_mm2(extent) or 0.0,
        (results.volumes.enhancing_ml or 0.0) if extent is Extent.ENHANCING else 0.0,
        flair.diameters.product_mm2 if flair else 0.0,
        results.volumes.whole_ml or 0.0,
    ]


def measure(patient: Path, random: np.random.Generator) -> dict[str, list[list[float]]]:
    experts, model = by_experts_and_model(patient)
    found = {"experts' mask turned": [], "scans turned": [], "model against experts": [changes(experts, model)]}
    for degrees in DEGREES:
        with TemporaryDirectory() as folder:
            turned = by_experts_and_model(turned_copy(patient, Path(folder, patient.name), degrees, random))
        found["experts' mask turned"].append(changes(experts, turned[0]))
        found["scans turned"].append(changes(model, turned[1]))
    return found


def main(patients: str) -> None:
    print(*MEASURES, sep=", ")
    found: dict[str, list[list[float]]] = defaultdict(list)
    for number, patient in enumerate(patient_folders(patients)):
        for title, rows in measure(patient, np.random.default_rng(number)).items():
            print(patient.name, title, *np.round(rows, 1), flush=True)
            found[title] += rows
    for title, rows in found.items():
        sizes = np.abs(rows)
        print(f"{title}: median {np.nanmedian(sizes, 0).round(1)}, largest {np.nanmax(sizes, 0).round(1)}")
        print(f"  {np.count_nonzero(np.isnan(sizes[:, 0]))} of {len(rows)} have no target to start from")


if __name__ == "__main__":
    main(sys.argv[1])
