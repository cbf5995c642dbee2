"""Features beside pyradiomics, after a stroke, and on a tumour ten times larger: python -m benchmarks.features PATIENTS

Each ratio is pyradiomics' time over the product's. But for "both images", pyradiomics computes only the paper's set, on
the filtered images. The product always computes the unfiltered ones, the atlas, the lesions and Islam's features too.
"""

import statistics
import sys

import numpy as np
import SimpleITK

from benchmarks.common import patient_folders, seconds
from brats_viewer import Case, Compartment, brush, compute_results, load_label_map, load_study
from brats_viewer.core.geometry.boxes import bounding_box, grown, middle
from brats_viewer.core.study import Study
from brats_viewer.features.extract import measure
from brats_viewer.features.radiomics.laplacian import REACH
from brats_viewer.render.slices import tumour_focus
from tests.oracle import make_extractor, normalised_image, pyradiomics_values


def pyradiomics_as_usual(study: Study, labels: np.ndarray) -> None:
    """One call for each sequence and compartment."""
    extractor, mask = make_extractor(), SimpleITK.GetImageFromArray(labels.T)
    extractor.disableAllImageTypes()
    extractor.enableImageTypeByName("LoG", customArgs={"sigma": [1.0]})
    for scan in study.scans.values():
        image = normalised_image(scan.array)
        for part in Compartment:
            if np.count_nonzero(labels == part) >= 8:
                extractor.execute(image, mask, label=int(part))


def after_a_stroke(case: Case) -> float:
    """Of a stroke through every compartment, which leaves nothing to take over but the filtered images."""
    earlier, times = compute_results(case.snapshot()), []
    x, y, z = tumour_focus(case.study, earlier.snapshot.labels)
    for step in range(3):
        line = ((x - 25, y, z + 4 * step), (x + 25, y, z + 4 * step))
        case.mask.apply(brush(case.study.grid.shape, *line, 3, Compartment.ENHANCING))
        times.append(seconds(lambda: compute_results(case.snapshot(), earlier)))
    return statistics.median(times)


def scaled(labels: np.ndarray, study: Study, volume_factor: float) -> np.ndarray:
    """The same tumour, larger or smaller, in the middle of the brain."""
    from scipy import ndimage

    step = volume_factor ** (-1 / 3)
    offset = middle(bounding_box(labels)) - step * np.array(middle(study.brain_box))
    return ndimage.affine_transform(labels, [step] * 3, offset, order=0) * study.brain


def row(folder) -> list[float]:
    case = Case(study := load_study(folder))
    case.use(load_label_map(study.label_maps[0], study))
    labels = case.mask.copy()
    measure(study, labels)
    ours = seconds(lambda: measure(study, labels), 5)
    crop = grown(bounding_box(labels), REACH, labels.shape)
    best = seconds(lambda: pyradiomics_values(study, labels, crop, original=False))
    both = seconds(lambda: pyradiomics_values(study, labels, crop))
    usual = seconds(lambda: pyradiomics_as_usual(study, labels))
    small, large = (scaled(labels, study, voxels / np.count_nonzero(labels)) for voxels in (50_000, 500_000))
    growth = seconds(lambda: measure(study, large), 3) / seconds(lambda: measure(study, small), 3)
    return [np.count_nonzero(labels) / 1000, ours, best / ours, both / ours, usual / ours, after_a_stroke(case), growth]


def main(patients: str) -> None:
    titles = ("mL", "ours s", "x at best", "x both images", "x as usual", "stroke s", "50 to 500 mL")
    print(f"{'':22}" + "".join(f"{title:>14}" for title in titles))
    rows = []
    for folder in patient_folders(patients):
        rows.append(row(folder))
        print(f"{folder.name:22}" + "".join(f"{value:14.2f}" for value in rows[-1]), flush=True)
    print(f"{'median':22}" + "".join(f"{value:14.2f}" for value in np.median(rows, axis=0)))


if __name__ == "__main__":
    main(sys.argv[1])
