"""A qform and an sform that disagree are reported, and no label map is misplaced by them unsaid."""

import nibabel as nib
import numpy as np
import pytest

from brats_viewer import load_label_map, load_study
from tests.patients import AXIS_ORDERS, SEQUENCES, centred_affine, make_patient, save

SFORM, LABELS = centred_affine(), make_patient()[1]
CROP = nib.affines.from_matvec(np.eye(3), [10, 0, 0])


def moved(*millimetres):
    return nib.affines.from_matvec(np.eye(3), millimetres) @ SFORM


def save_with_both(path, array, sform, qform):
    image = nib.Nifti1Image(array, sform)
    image.set_qform(qform, 1)
    nib.save(image, path)
    return path


def study_with(folder, qform):
    images = make_patient()[0]
    for name in SEQUENCES:
        save_with_both(folder / f"{name}.nii", images[name], SFORM, qform)
    return load_study(folder)


def loaded(path, study):
    segmentation = load_label_map(path, study, "brats2021")
    return segmentation.labels.full(study.grid.shape), " ".join(segmentation.notes)


def test_the_difference_is_reported_with_the_form_that_was_used(tmp_path):
    study = study_with(tmp_path, moved(4, 3, 0))
    assert "differ by up to 5.0 mm. The sform was used" in " ".join(study.warnings)
    np.testing.assert_allclose(study.grid.affine, SFORM)
    assert "qform" not in " ".join(study_with(tmp_path, moved(0.01, 0, 0)).warnings)


@pytest.mark.parametrize(
    ("qform", "write", "note"),
    [
        (moved(4, 3, 0), lambda path, qform: save(path, LABELS, qform, AXIS_ORDERS[13]), "follows the scans' qform"),
        (moved(4.5, 3, 0), lambda path, qform: save(path, LABELS[10:], qform @ CROP), "follows the scans' qform"),
        (moved(4, 3, 0), lambda path, qform: save(path, LABELS[10:], SFORM @ CROP), "up to 5.0 mm out of place"),
        (SFORM, lambda path, qform: save_with_both(path, LABELS, moved(4, 3, 0), qform), "Its qform was used"),
        (moved(4, 3, 0), lambda path, qform: save(path, LABELS, SFORM), None),
        (moved(4, 3, 0), lambda path, qform: save_with_both(path, LABELS, SFORM, qform), None),
    ],
)
def test_a_label_map_lands_on_its_voxels(tmp_path, qform, write, note):
    study = study_with(tmp_path, qform)
    labels, notes = loaded(write(tmp_path / "mask.nii", qform), study)
    np.testing.assert_array_equal(labels, LABELS)
    assert note in notes if note else "form" not in notes
