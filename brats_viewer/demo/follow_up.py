"""A generated patient with four visits: the tumour shrinks after radiotherapy, then regrows with a new lesion."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from brats_viewer.case.patient import Condition, Status, Treatment, TreatmentKind
from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.study import SYNTHETIC_TAG
from brats_viewer.demo.phantom import AFFINE, generate_phantom

FOLLOW_UP_ID = "SYNTHETIC-FOLLOW-UP"
FOLLOW_UP_NAME = "Synthetic follow-up patient"


class DemoVisit(NamedTuple):
    """`size` scales the tumour's diameters. `pose` is how the head lay in the scanner."""

    date: datetime.date
    condition: Condition
    size: float
    satellite: bool
    pose: Adjustment

    def label_map(self, folder: Path) -> Path:
        """The generator's own labels, in the patient's `folder`."""
        return folder / str(self.date) / "seg.nii.gz"


DEMO_VISITS = (
    DemoVisit(datetime.date(2025, 3, 28), Condition(4, Status.STABLE), 1.1, False, Adjustment()),
    DemoVisit(datetime.date(2025, 6, 6), Condition(2, Status.BETTER), 0.68, False, Adjustment((3, -5, 4), (6, 0, -3))),
    DemoVisit(datetime.date(2025, 8, 22), Condition(0, Status.STABLE), 0.6, False, Adjustment((-4, 2, -6), (-4, 3, 5))),
    DemoVisit(datetime.date(2025, 11, 14), Condition(0, Status.STABLE), 0.85, True, Adjustment((2, 6, 3), (3, -2, 2))),
)
DEMO_TREATMENTS = (
    Treatment(TreatmentKind.BIOPSY, datetime.date(2024, 12, 30)),
    Treatment(TreatmentKind.RADIOTHERAPY, datetime.date(2025, 2, 28)),
    Treatment(TreatmentKind.DRUG, datetime.date(2025, 4, 7), "Temozolomide"),
)


@contextmanager
def follow_up_folder() -> Iterator[Path]:
    """A temporary folder with a folder of NIfTI files for each of `DEMO_VISITS`, named by its date."""
    with TemporaryDirectory() as parent:
        yield write_follow_up(Path(parent, FOLLOW_UP_ID))


def write_follow_up(folder: Path) -> Path:
    from brats_viewer.export.nifti import nifti_bytes

    for number, visit in enumerate(DEMO_VISITS, 1):
        phantom = generate_phantom(size=visit.size, satellite=visit.satellite, visit=number)
        affine, labels = visit.pose.applied_to(None, np.zeros(3)) @ AFFINE, visit.label_map(folder)
        labels.parent.mkdir(parents=True)
        labels.write_bytes(nifti_bytes(Volume(phantom.labels, affine), SYNTHETIC_TAG))
        for sequence, image in phantom.images.items():
            labels.with_name(f"{sequence.value}.nii.gz").write_bytes(nifti_bytes(Volume(image, affine), SYNTHETIC_TAG))
    return folder
