from dataclasses import replace

import numpy as np
import pytest

import brats_viewer as bv
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.segmentation import NO_SEGMENTATION
from brats_viewer.core.study import Scan, Sequence
from brats_viewer.editing import tidy
from brats_viewer.editing.brush import brush
from brats_viewer.editing.interpolate import interpolate
from brats_viewer.editing.mask import Mask
from brats_viewer.editing.scribbles import Scribble, grow_from_scribbles

SHAPE = (60, 60, 60)


def ball(mask, centre, radius, label, plane=None):
    mask.apply(brush(mask.labels.shape, centre, centre, radius, label, plane))
    return mask


def line(start, end, label):
    return Scribble(np.linspace(start, end, np.abs(np.subtract(end, start)).max() + 1).round().astype(int), label)


@pytest.mark.parametrize("sequence", Sequence)
def test_scribbles_find_a_mass_that_one_sequence_shows_and_spare_another_lesion(patient, sequence):
    mass, brain = ball(Mask(SHAPE), (22, 22, 22), 10, 2).labels > 0, np.ones(SHAPE, bool)
    noise = np.random.default_rng(0).normal(100, 5, SHAPE).astype(np.float32)
    scans = {each: Scan.of(noise + 60 * mass * (each is sequence), brain) for each in Sequence}
    study = replace(bv.load_study(patient), scans=scans, brain=brain)
    mask = ball(Mask(SHAPE), (48, 48, 48), 4, 4)
    start = mask.copy()
    scribbles = [
        line((15, 22, 22), (29, 22, 22), 2),
        line((22, 22, 15), (22, 22, 29), 2),
        line((10, 35, 22), (34, 35, 22), 0),
    ]
    mask.apply(grow_from_scribbles(study, start, replace(NO_SEGMENTATION, labels=Packed.of(start)), scribbles))
    found = mask.labels == 2
    assert 2 * (found & mass).sum() / (found.sum() + mass.sum()) > 0.85
    np.testing.assert_array_equal(mask.labels == 4, start == 4)


@pytest.mark.parametrize("operation", [tidy.grow, tidy.shrink, tidy.smooth])
def test_an_operation_keeps_to_one_of_two_nodules_in_one_oedema(operation):
    def nodules():
        return ball(ball(ball(Mask(SHAPE), (30, 30, 30), 22, 2), (20, 30, 30), 5, 4), (40, 30, 30), 5, 4)

    one, both, before = nodules(), nodules(), nodules().labels
    assert one.apply(tidy.on_one_lesion(operation, before, 4, (21, 30, 30)))
    both.apply(operation(before, 4))
    np.testing.assert_array_equal(one.labels[:30], both.labels[:30])
    np.testing.assert_array_equal(one.labels[30:], before[30:])
    with pytest.raises(InputError, match="No lesion"):
        tidy.on_one_lesion(operation, before, 4, (2, 2, 2))


def joined(mask):
    return interpolate(mask.labels, np.zeros(SHAPE, np.uint8), 2, Plane.AXIAL, mask.drawn_on_slices(Plane.AXIAL))


def test_interpolation_works_over_an_area_that_was_labelled_in_3d():
    mask = ball(Mask(SHAPE), (30, 30, 30), 7, 2)
    for z in (26, 34):
        ball(mask, (30, 30, z), 12, 2, Plane.AXIAL)
    mask.apply(patch := joined(mask))
    assert patch.place == "on 7 axial slices"
    assert (mask.labels[:, :, 30] == mask.labels[:, :, 26]).all()
    with pytest.raises(InputError, match="like that already"):
        joined(mask)


@pytest.mark.parametrize(
    ("centres", "reason"),
    [
        ([], "no single axial slice was drawn with 'Oedema'"),
        ([(9, 9, 9)], "only one axial slice"),
        ([(9, 9, 9), (9, 9, 10)], "neighbouring slices"),
        ([(9, 9, 9), (9, 9, 34)], "25 mm apart"),
        ([(9, 9, 9), (40, 40, 14)], "do not lie over one another"),
    ],
)
def test_interpolation_says_why_it_added_nothing(centres, reason):
    mask = Mask(SHAPE)
    for centre in centres:
        ball(mask, centre, 4, 2, Plane.AXIAL)
    with pytest.raises(InputError, match=reason):
        joined(mask)
