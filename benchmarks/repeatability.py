"""How far the sum of products moves when the tumour has not changed: python -m benchmarks.repeatability PATIENTS"""

import sys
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


def turned_copy(patient: Path, folder: Path, degrees: float, random: np.random.Generator) -> Path:
    """The head turned about a random axis, on the same grid: scans by cubic splines, the label map by nearest voxel."""
    axis = random.normal(size=3)
    turn = Rotation.from_rotvec(degrees * axis / np.linalg.norm(axis), degrees=True).as_matrix()
    folder.mkdir()
    for path in patient.glob("*.nii.gz"):
        image = nib.load(path)
        array, centre = np.asarray(image.dataobj, np.float32), np.array(image.shape) / 2
        turned = ndimage.affine_transform(array, turn, centre - turn @ centre, order=0)
        if "seg" not in path.name:
            turned = ndimage.affine_transform(array, turn, centre - turn @ centre).clip(1) * (turned != 0)
        nib.save(nib.Nifti1Image(turned, image.affine), folder / path.name.removesuffix(".gz"))
    return folder


def by_experts_and_model(patient: Path) -> tuple[Results, Results]:
    return analyze(patient, mask=next(patient.glob("*seg.nii*"))), analyze(patient)


def changes(first: Results, second: Results) -> list[float]:
    """In per cent: of the sum of products of the extent that leads in `first`, and of that extent's volume."""
    extent = first.findings.lesions[0].leading_extent
    sums = [each.findings.sum_of_products_mm2(extent) or 0.0 for each in (first, second)]
    volumes = [_volume_ml(each, extent) for each in (first, second)]
    return [100 * (after / before - 1) if before else np.nan for before, after in (sums, volumes)]


def _volume_ml(results: Results, extent: Extent) -> float:
    return (results.volumes.whole_ml if extent is Extent.FLAIR else results.volumes.enhancing_ml) or 0.0


def main(patients: str) -> None:
    random = np.random.default_rng(0)
    found: dict[str, list[list[float]]] = {"experts' mask turned": [], "scans turned": [], "model against experts": []}
    for patient in patient_folders(patients):
        experts, model = by_experts_and_model(patient)
        found["model against experts"].append(changes(experts, model))
        for degrees in DEGREES:
            with TemporaryDirectory() as folder:
                turned = by_experts_and_model(turned_copy(patient, Path(folder, patient.name), degrees, random))
            found["experts' mask turned"].append(changes(experts, turned[0]))
            found["scans turned"].append(changes(model, turned[1]))
        print(patient.name, *(f"{title}: {np.round(rows[-1], 1)}" for title, rows in found.items()), flush=True)
    for title, rows in found.items():
        sizes = np.abs(rows)
        print(
            f"{title} (sum, volume): median {np.nanmedian(sizes, 0).round(1)}, largest {np.nanmax(sizes, 0).round(1)}"
        )
        print(f"  {np.count_nonzero(np.isnan(sizes[:, 0]))} of {len(rows)} have no target to start from")


if __name__ == "__main__":
    main(sys.argv[1])
