"""A generated patient, for trying the program without data."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.study import SYNTHETIC_TAG
from brats_viewer.demo.phantom import AFFINE, generate_phantom

DEMO_ID = "SYNTHETIC-DEMO"
DEMO_CLINICAL = Clinical(name="Synthetic demo patient", age_years=61)


@contextmanager
def demo_folder() -> Iterator[Path]:
    """A temporary folder of NIfTI files, so that the demo takes the same path as any patient."""
    from brats_viewer.export.nifti import nifti_bytes

    with TemporaryDirectory() as parent:
        folder = Path(parent, DEMO_ID)
        folder.mkdir()
        for sequence, image in generate_phantom().images.items():
            content = nifti_bytes(Volume(image, AFFINE), SYNTHETIC_TAG)
            (folder / f"{DEMO_ID}_{sequence.value}.nii.gz").write_bytes(content)
        yield folder
