"""Lesions and their diameters, by RANO 2.0."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brats_viewer import Plane
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.lesion_edits import Extent, LesionEdits
from brats_viewer.features.lesions.rano import Form, Slicing
from brats_viewer.features.lesions.search import Context, find_lesions
from brats_viewer.text import lesions as lesion_text

X, Y, Z = np.indices((80, 80, 40)) - np.array([39.7, 40.2, 20])[:, None, None, None]
RADII = np.sqrt(X**2 + Y**2 + Z**2)


def lesions_of(labels, spacing=(1, 1, 1)):
    return find_lesions(
        labels.astype(np.uint8), np.zeros(3, int), Context(slicing=dict.fromkeys(Extent, Slicing(spacing)))
    ).as_edited(LesionEdits())


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 125])
def test_an_ellipsoid_has_its_diameters_at_any_angle(degrees):
    turned = (X + 1j * Y) * np.exp(-1j * np.radians(degrees))
    (lesion,) = lesions_of(4 * ((turned.real / 25) ** 2 + (turned.imag / 12) ** 2 + (Z / 9) ** 2 < 1)).lesions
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
    assert lesions_of(specked).lesions[0].diameters.lengths_mm[0] < 18, "one cap, and not the bare core between them"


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
    assert lesion_text.measurable_text(lesions_of(4 * region, spacing).lesions[0].enhancing) == text


def test_lesions_are_listed_by_size_and_specks_are_counted():
    labels = np.zeros((80, 80, 40))
    labels[2:40, 2:40, 2:30] = 2
    labels[5:10, 5:10, 5:10], labels[20:32, 20:32, 10:22], labels[33:35, 20:25, 10:15] = 4, 4, 1
    labels[15, 5, 5], labels[50:65, 50:65, 5:15], labels[70:73, 5:8, 5:8] = 4, 2, 2
    findings = lesions_of(labels)
    assert [(lesion.volume_ml, lesion.has_core) for lesion in findings.lesions] == [(1.778, 1), (0.125, 1), (2.25, 0)]
    assert lesion_text.specks_sentence(findings) == "Not listed: 1 speck of core, 0.05 mL or less."
    assert lesion_text.location_sentence(findings).startswith("Three lesions. The atlas does not fit")

    drawn, astray = Diameters(7, (((3, 7), (11, 7)), ((7, 5), (7, 9)))), Diameters(35, (((60, 7), (70, 7)),) * 2)
    first, second, _ = findings.as_edited(LesionEdits(loose_lines=(drawn, astray))).lesions
    assert (first, second.diameters, second.by_reader) == (findings.lesions[0], drawn, True)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1), st.tuples(*[st.floats(0, 60)] * 2)), max_size=6))
def test_dragged_lines_stay_perpendicular(drags):
    pair = Diameters.crossed(3, ((10, 10), (40, 30)), ((20, 30), (35, 12)))
    for drag in drags:
        pair = pair.with_end_at(*drag)
    assert np.subtract(*pair.lines[0]) @ np.subtract(*pair.lines[1]) == pytest.approx(0, abs=1e-6)


def ball(x, y, radius):
    return (X - x) ** 2 + (Y - y) ** 2 + Z**2 < radius**2


@pytest.mark.parametrize(("bridge_mm", "diameters"), [(1, [30, 14]), (3, [30, 14]), (12, [49])])
def test_a_thin_bridge_parts_two_nodules(bridge_mm, diameters):
    bridge = (np.hypot(Y + 0.2, Z) <= bridge_mm / 2) & (abs(X - 5) < 15)
    lesions = lesions_of(4 * (ball(-10, 0, 15) | ball(17, 0, 7) | bridge)).lesions
    assert [lesion.diameters.lengths_mm[0] for lesion in lesions] == pytest.approx(diameters, abs=2)


@pytest.mark.parametrize("centre", [0, 1, 2, 5])
def test_a_thin_rim_counts_only_by_a_nodule_of_ten_millimetres(centre):
    cyst = np.select([RADII < 17.5, RADII < 19.5], [centre, 4])
    (rim,) = lesions_of(cyst).lesions
    assert (rim.measurable, rim.target, lesion_text.status_text(rim)) == (False, False, "not measurable (thin rim)")
    assert not lesions_of(np.where(ball(16, 0, 3.5), 4, cyst)).lesions[0].measurable
    (nodular,) = lesions_of(np.where(ball(14, 0, 7), 4, cyst)).lesions
    assert (nodular.enhancing.form, nodular.target) == (Form.NODULE, True)
    assert nodular.diameters.lengths_mm == pytest.approx((14, 14), abs=3)


def test_a_thick_ring_says_that_it_is_measured_across():
    (ring,) = lesions_of(np.select([RADII < 12, RADII < 18], [1, 4])).lesions
    assert lesion_text.status_text(ring) == "across a thick ring, measurable, target"
    (coated,) = lesions_of(np.select([RADII < 12, RADII < 16, RADII < 18], [1, 4, 1])).lesions
    assert coated.measurable, "non-enhancing tumour outside a ring makes it no thinner"


@pytest.mark.parametrize(
    ("spacing", "plane", "lengths_mm"),
    [((1, 1, 1), Plane.SAGITTAL, (50, 36)), ((1, 1, 4), Plane.AXIAL, (50, 20)), ((1, 4, 1), Plane.CORONAL, (36, 20))],
)
def test_the_lines_lie_in_the_largest_plane_that_was_really_seen(spacing, plane, lengths_mm):
    (lesion,) = lesions_of(4 * ((X / 10) ** 2 + (Y / 25) ** 2 + (Z / 18) ** 2 < 1), spacing).lesions
    assert lesion.diameters.plane is plane
    assert lesion.diameters.lengths_mm == pytest.approx(lengths_mm, abs=1.2)


def test_flair_leads_where_a_mass_hardly_enhances():
    mass = (X / 35) ** 2 + (Y / 20) ** 2 + (Z / 15) ** 2 < 1
    findings = lesions_of(np.select([ball(0, 0, 4), ball(-15, 0, 8), ball(20, 0, 6), mass], [4, 1, 1, 2]))
    (lesion,) = findings.lesions
    assert (lesion.leading_extent, lesion.measurable, lesion.target) == (Extent.FLAIR, False, True)
    assert lesion.flair_diameters.lengths_mm == pytest.approx((70, 40), abs=1.2)
    assert findings.sum_of_products_mm2(Extent.FLAIR) == lesion.flair_diameters.product_mm2
    assert findings.sum_of_products_mm2(Extent.ENHANCING) is None
    (enhancing,) = lesions_of(np.select([ball(0, 0, 8), mass], [4, 2])).lesions
    assert (enhancing.leading_extent, enhancing.flair) == (Extent.ENHANCING, lesion.flair)


def test_the_three_largest_measurable_lesions_are_proposed():
    places = [(-20, -20, 9), (20, -20, 12), (-20, 20, 7), (20, 20, 10), (0, 0, 4)]
    findings = lesions_of(4 * np.any([ball(*place) for place in places], axis=0))
    assert [lesion.target for lesion in findings.lesions] == [True, True, True, False, False]
    assert findings.sum_of_products_mm2(Extent.ENHANCING) == pytest.approx(24**2 + 20**2 + 18**2, rel=0.06)
