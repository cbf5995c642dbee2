"""Where lesions lie."""

import numpy as np
import pytest

from brats_viewer import load_label_map, load_study
from brats_viewer.core.pose import Pose
from brats_viewer.features.atlas.fit import fit_atlas
from brats_viewer.features.atlas.location import locate
from brats_viewer.features.atlas.regions import MNI_OF_VOXEL, REGIONS, atlas_array, in_atlas, occupied_shares
from brats_viewer.features.extract import measure
from brats_viewer.text import lesions as lesion_text


def ball_at(mni, radius):
    centre = np.linalg.solve(MNI_OF_VOXEL, [*mni, 1])[:3, None]
    offsets = np.indices((2 * radius + 1,) * 3).reshape(3, -1) - radius
    return centre + offsets[:, np.linalg.norm(offsets, axis=0) <= radius]


@pytest.mark.parametrize(
    ("mni", "radius", "phrase", "midline"),
    [
        ((30, 40, 25), 12, "in the right frontal lobe", "clear"),
        ((-52, -15, -22), 10, "in the left temporal lobe", "clear"),
        ((-32, -58, 48), 10, "in the left parietal lobe", "clear"),
        ((22, -88, 5), 10, "in the right occipital lobe", "clear"),
        ((-12, -18, 7), 6, "in the left thalamus", "clear"),
        ((28, -65, -38), 10, "in the right cerebellum", "clear"),
        ((-10, 45, 25), 12, "in the left frontal lobe", "reaches"),
        ((0, 36, 14), 14, "in the frontal lobes on both sides, involving or displacing the corpus callosum", "crosses"),
        ((0, -28, -32), 6, "in the brainstem, in the midline", "reaches"),
    ],
)
def test_known_places(mni, radius, phrase, midline):
    location = locate(ball_at(mni, radius), np.eye(4))
    assert (lesion_text.place_phrase(location), location.midline) == (phrase, midline)


def test_a_region_that_is_covered_has_a_share_of_one():
    shares = occupied_shares(atlas_array("regions") == REGIONS.index("Left-Amygdala") + 1, np.eye(4))
    assert {name: share for name, share in shares.items() if share} == {"Left-Amygdala": 1}


@pytest.mark.parametrize("slices", [190, 135])
def test_the_fit_recovers_a_tilted_smaller_brain_also_with_its_top_cut_off(slices):
    from scipy import ndimage
    from scipy.spatial.transform import Rotation

    truth = np.eye(4)
    truth[:3, :3] = Rotation.from_euler("xyz", (18, -6, 10), degrees=True).as_matrix() @ np.diag([1.15, 1.05, 1.1])
    truth[:3, 3] = (88, 108, 92) - truth[:3, :3] @ (100, 105, 92)
    to_halved = np.linalg.solve([[2, 0, 0, 0.5], [0, 2, 0, 0.5], [0, 0, 2, 0.5], [0, 0, 0, 1]], truth)
    shape = (200, 210, slices)
    t1, brain = (
        ndimage.affine_transform(atlas_array(n), to_halved, output_shape=shape, order=1) for n in ("t1", "brain")
    )
    t1[110:145, 70:110, 80:115] = 20  # a tumour
    voxels = np.array(np.nonzero(brain > 50))[:, ::500]
    found = fit_atlas(brain > 50, t1, np.zeros(3, int), shape, Pose(), ())
    assert np.abs(in_atlas(voxels, found) - in_atlas(voxels, truth)).max() < 1.5


# Read off the images, in radiological convention.
@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("BraTS-GLI-00300-000", "Right temporal"),
        ("BraTS2021_00002", "Left frontal"),
        ("BraTS2021_00005", "Left parietal"),
        ("BraTS2021_00008", "Right temporal"),
        ("BraTS2021_01483", "Right parietal"),
        ("Brats18_2013_11_1", "Left frontal"),
        ("Brats18_CBICA_AMH_1", "Left temporal"),
    ],
)
def test_side_and_lobe_of_real_patients(real_data, name, title):
    study = load_study(real_data / "patients" / name)
    findings = measure(study, load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)).findings
    assert lesion_text.place_title(findings.lesions[0]) == title
    assert findings.location.midline != "crosses"
