from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from brats_viewer import InputError, Plane, Sequence, brush, load_label_map, load_study, segment
from brats_viewer.core.segmentation import NO_SEGMENTATION
from brats_viewer.demo.phantom import generate_phantom
from brats_viewer.editing import regions, tidy
from brats_viewer.editing.adaptive import adapt_to_image
from brats_viewer.editing.interpolate import interpolate
from brats_viewer.editing.smart_click import smart_click
from brats_viewer.training.click.simulated_reader import largest_error

SHAPE = (40, 40, 40)
RADIUS = np.linalg.norm(np.indices(SHAPE) - 20, axis=0)


def applied(patch, labels=None):
    labels = np.zeros(SHAPE, np.uint8) if labels is None else labels.copy()
    labels[patch.box] = np.where(patch.where, patch.labels, labels[patch.box])
    return labels


def ringed_tumour():
    return np.select([RADIUS < 4, RADIUS < 8, RADIUS < 13], [1, 4, 2]).astype(np.uint8)


@pytest.mark.parametrize("plane", [None, *Plane])
def test_a_dab_is_a_disc_or_a_ball(plane):
    expected = (RADIUS <= 5) & (np.indices(SHAPE)[plane.axis] == 20 if plane else True)
    np.testing.assert_array_equal(applied(brush(SHAPE, (20.3, 19.6, 20), (20.3, 19.6, 20), 5, 4, plane)), 4 * expected)


def test_a_fast_thin_stroke_has_no_gaps_and_may_leave_the_image():
    line = applied(brush(SHAPE, (-20, 3, 7), (70, 37, 7), 0.5, 2, Plane.AXIAL))
    assert ndimage.label(line, np.ones((3, 3, 3)))[1] == 1
    assert line.any(axis=(1, 2)).all()
    assert not applied(brush(SHAPE, (-20, -20, 7), (-20, -20, 7), 3, 2)).any()


def test_the_adaptive_brush_stops_at_an_edge_but_not_at_noise():
    image = np.random.default_rng(0).normal(100, 8, SHAPE)
    dab = brush(SHAPE, (20, 20, 20), (20, 20, 20), 8, 4, Plane.AXIAL)
    np.testing.assert_array_equal(adapt_to_image(dab, (20, 20, 20), image[dab.box], 50).where, dab.where)
    image[:23] += 200
    expected = applied(dab)
    expected[23:] = 0
    np.testing.assert_array_equal(applied(adapt_to_image(dab, (20, 20, 20), image[dab.box], 50)), expected)


@pytest.mark.parametrize("plane", Plane)
@pytest.mark.parametrize("turns", [1, -1, 2])
def test_a_polygon_takes_the_voxel_centres_inside(plane, turns):
    corners = [(4.5, -9), (15.5, -9), (15.5, 9.5), (9.5, 9.5), (9.5, 20.5), (4.5, 20.5)][:: np.sign(turns)] * abs(turns)
    expected = np.zeros(SHAPE, np.uint8)
    section = np.moveaxis(expected, plane.axis, 0)[7]
    section[5:16, :10] = section[5:10, :21] = 2
    points = [np.insert(corner, plane.axis, 7) for corner in corners]
    np.testing.assert_array_equal(applied(regions.polygon(SHAPE, points, 2, plane)), expected)


def test_fill_needs_an_enclosed_area():
    shell = 4 * (ringed_tumour() == 4).astype(np.uint8)
    np.testing.assert_array_equal(applied(regions.fill(shell, (20, 20, 20), 1), shell) == 1, RADIUS < 4)
    flat = applied(regions.fill(shell, (20, 20, 20), 1, Plane.CORONAL), shell) == 1
    assert flat.sum() == flat[:, 20].sum() == (RADIUS[:, 20] < 4).sum()
    for plane in (None, Plane.AXIAL):
        with pytest.raises(InputError, match="not enclosed"):
            regions.fill(shell, (2, 2, 20), 1, plane)


def test_a_piece_is_relabelled_or_deleted_alone():
    labels = ringed_tumour()
    labels[1:4, 1:4, 1:4] = 2
    np.testing.assert_array_equal(applied(regions.relabel_piece(labels, (2, 2, 2), 0), labels), ringed_tumour())
    assert (applied(regions.relabel_piece(labels, (2, 2, 2), 4), labels) != labels).sum() == 27


def test_islands_go_and_holes_fill_without_harming_the_necrosis():
    labels = ringed_tumour()
    labels[1:4, 1:4, 1:4] = 4
    labels[20, 20, 30] = labels[20, 20, 26] = 0
    labels = applied(tidy.remove_islands(labels), labels)
    np.testing.assert_array_equal(applied(tidy.fill_holes(labels), labels), ringed_tumour())


def test_grow_shrink_and_smooth():
    labels = ringed_tumour()
    assert applied(tidy.grow(labels, 4), labels)[20, 20, 22:30].tolist() == [1, 4, 4, 4, 4, 4, 4, 2]
    shrunk = applied(tidy.shrink(labels, 4), labels)
    assert shrunk[20, 20, 23:29].tolist() == [1, 1, 4, 4, 2, 2]
    np.testing.assert_array_equal(shrunk > 0, labels > 0)
    labels[20, 20, 28:32] = 4
    assert applied(tidy.smooth(labels, 4), labels)[20, 20, 29:32].tolist() == [2, 2, 2]


@pytest.mark.parametrize("tool", [tidy.grow, tidy.shrink, tidy.smooth])
def test_an_absent_label_is_left_alone(tool):
    assert not applied(tool(np.zeros(SHAPE, np.uint8), 4)).any()


@pytest.mark.parametrize("plane", Plane)
def test_interpolation_joins_drawings_that_lie_over_one_another(plane):
    def disc(index, centre, radius):
        point = np.insert(centre, plane.axis, index)
        return applied(brush(SHAPE, point, point, radius, 2, plane))

    original = np.zeros(SHAPE, np.uint8)
    drawn = disc(10, (10, 10), 3) | disc(16, (14, 10), 7) | disc(13, (34, 34), 2)
    added = applied(interpolate(drawn, original, 2, plane), drawn) != drawn
    assert np.flatnonzero(np.moveaxis(added, plane.axis, 0).any(axis=(1, 2))).tolist() == [11, 12, 13, 14, 15]
    middle, expected = (np.moveaxis(volume, plane.axis, 0)[13] > 0 for volume in (added, disc(13, (12, 10), 5)))
    assert (middle != expected).sum() < 0.15 * expected.sum()
    with pytest.raises(InputError, match="Nothing to interpolate"):
        interpolate(drawn, drawn, 2, plane)


def test_a_smart_click_adds_and_removes_an_area(phantom):
    study = load_study(phantom)
    segmentation = segment(study)
    right = segmentation.labels.full(study.grid.shape)
    missed, surplus = np.where(right == 1, 2, right), right.copy()
    surplus[30:45, 60:75, 85:100] = 2
    for wrong in (missed, surplus):
        mended = applied(smart_click(study, wrong, segmentation, *largest_error(wrong, right)), wrong)
        assert (mended != right).sum() < 0.25 * (wrong != right).sum()


def test_a_smart_click_works_without_probabilities_and_says_when_it_cannot(phantom):
    study, right = load_study(phantom), generate_phantom().labels
    wrong = np.where(right == 1, 4, right)
    mended = applied(smart_click(study, wrong, NO_SEGMENTATION, *largest_error(wrong, right)), wrong)
    assert (mended != right).sum() < 0.5 * (wrong != right).sum()
    with pytest.raises(InputError, match="outside the brain"):
        smart_click(study, wrong, NO_SEGMENTATION, (0, 0, 0), 2)


@pytest.mark.parametrize("given", ["nothing", "necrosis", "a patchwork"])
def test_one_click_fills_a_cavity_that_no_model_found(phantom, given):
    study = load_study(phantom)
    centre = np.rint(ndimage.center_of_mass(generate_phantom().labels == 1)).astype(int)
    x, y, z = (along - at for along, at in zip(np.indices(study.grid.shape, sparse=True), centre, strict=True))
    cavity = (x / 17) ** 2 + (y / 14) ** 2 + (z / 12) ** 2 < 1
    for sequence, scan in study.scans.items():
        fluid = scan.mean * (2.5 if sequence is Sequence.T2 else 0.3)
        study.scans[sequence] = replace(scan, array=np.where(cavity, fluid, scan.array).astype(scan.array.dtype))
    inside = {"nothing": 0, "necrosis": 1, "a patchwork": np.where(x > 5, 2, y > -4)}[given]
    labels = np.where(cavity, inside, generate_phantom().labels).astype(np.uint8)
    found = applied(smart_click(study, labels, NO_SEGMENTATION, tuple(centre.tolist()), 5), labels) == 5
    assert 2 * (found & cavity).sum() / (found.sum() + cavity.sum()) > 0.9


def test_five_smart_clicks_mend_what_the_manual_says_on_real_patients(real_data):
    """The aim is a third; this guards the level that has been reached."""
    shares = []
    for folder in sorted((real_data / "patients").iterdir()):
        study = load_study(folder)
        segmentation, truth = segment(study), load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)
        first = labels = segmentation.labels.full(truth.shape)
        for _ in range(5):
            labels = applied(smart_click(study, labels, segmentation, *largest_error(labels, truth)), labels)
        shares.append(1 - (labels != truth).sum() / (first != truth).sum())
    assert np.mean(shares) >= 0.22
    assert min(shares) >= 0
