"""Lesions, RANO diameters and location."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brats_viewer import load_label_map, load_study
from brats_viewer.core.pose import Pose
from brats_viewer.features.atlas.fit import fit_atlas
from brats_viewer.features.atlas.location import locate
from brats_viewer.features.atlas.regions import MNI_OF_VOXEL, REGIONS, atlas_array, in_atlas, occupied_shares
from brats_viewer.features.extract import measure
from brats_viewer.features.lesions.diameters import Diameters
from brats_viewer.features.lesions.findings import find_lesions
from brats_viewer.text import lesions as lesion_text

X, Y, Z = np.indices((80, 80, 40)) - np.array([39.7, 40.2, 20])[:, None, None, None]
RADII = np.sqrt(X**2 + Y**2 + Z**2)


def lesions_of(labels, spacing=(1, 1, 1)):
    return find_lesions(labels.astype(np.uint8), np.zeros(3, int), None, np.array(spacing, float))


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 125])
def test_an_ellipsoid_has_its_diameters_at_any_angle(degrees):
    turned = (X + 1j * Y) * np.exp(-1j * np.radians(degrees))
    (lesion,) = lesions_of(4 * ((turned.real / 25) ** 2 + (turned.imag / 12) ** 2 + (Z / 15) ** 2 < 1)).lesions
    assert lesion.diameters.lengths_mm == pytest.approx((50, 24), abs=1)
    assert abs(lesion.diameters.slice_index - 20) <= 2
    long, short = (np.subtract(*line) for line in lesion.diameters.lines)
    assert long @ short == pytest.approx(0, abs=0.1)
    assert lesion.measurable


def test_the_lines_span_enclosed_necrosis_but_no_cavity_and_no_bare_core():
    ring = np.select([RADII < 15, RADII < 18], [1, 4])
    broken = np.where((ring == 4) & (X > 0) & (abs(Y) < 6), 2, ring)
    pinholed = np.where((RADII < 17) & (np.round(X) % 6 == 0) & (np.round(Y) % 6 == 0), 2, ring)
    for labels in (ring, broken, pinholed):
        assert lesions_of(labels).lesions[0].diameters.lengths_mm == pytest.approx((36, 36), abs=1.2)
    tube = 4 * ((np.hypot(X, Y) >= 15) & (np.hypot(X, Y) < 18))
    assert not lesions_of(tube).lesions[0].measurable
    specked = np.where((RADII < 18) & (abs(X) > 16), 4, RADII < 18)
    assert not lesions_of(specked).lesions[0].measurable


@pytest.mark.parametrize(
    ("region", "spacing", "text"),
    [
        (RADII < 5.6, (1, 1, 1), "measurable"),
        (RADII < 4.4, (1, 1, 1), "not measurable (under 10 mm)"),
        ((RADII < 9) & (Z == 0), (1, 1, 1), "not measurable (one slice)"),
        (RADII < 5.6, (0.5, 0.5, 6.5), "not measurable (under 13 mm)"),
        ((RADII < 9) & (abs(Z) < 3), (0.5, 0.5, 5), "not measurable (one slice)"),
    ],
)
def test_what_is_measurable(region, spacing, text):
    assert lesion_text.measurable_text(lesions_of(4 * region, spacing).lesions[0]) == text


def test_lesions_are_listed_by_size_and_specks_are_counted():
    labels = np.zeros((80, 80, 40))
    labels[2:40, 2:40, 2:30] = 2
    labels[5:10, 5:10, 5:10], labels[20:32, 20:32, 10:22], labels[33:35, 20:25, 10:15] = 4, 4, 1
    labels[15, 5, 5], labels[50:65, 50:65, 5:15], labels[70:73, 5:8, 5:8] = 4, 2, 2
    findings = lesions_of(labels)
    assert [(lesion.volume_ml, lesion.has_core) for lesion in findings.lesions] == [(1.778, 1), (0.125, 1), (2.25, 0)]
    assert lesion_text.specks_sentence(findings) == "Not listed: 1 speck of core, 0.05 mL or less."
    assert lesion_text.location_sentence(findings).startswith("Three lesions. The atlas does not fit")

    drawn = Diameters.across(7, ((3, 7), (11, 7)))
    first, second, _ = findings.with_drawn((drawn, Diameters.across(35, ((60, 7), (70, 7))))).lesions
    assert (first, second.diameters, second.by_reader) == (findings.lesions[0], drawn, True)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1), st.tuples(*[st.floats(0, 60)] * 2)), max_size=6))
def test_dragged_lines_stay_perpendicular(drags):
    pair = Diameters.across(3, ((10, 10), (40, 30)))
    for drag in drags:
        pair = pair.with_end_at(*drag)
    assert np.subtract(*pair.lines[0]) @ np.subtract(*pair.lines[1]) == pytest.approx(0, abs=1e-6)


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
