"""The series as acquired, the other series and their values, and pictures that leave the working grid."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from nibabel.affines import apply_affine
from scipy import ndimage
from scipy.spatial.transform import Rotation

from brats_viewer import InputError, Plane, Sequence, cli, load_label_map, load_series, load_study, region_values
from brats_viewer.core.acquired import Placing
from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.labels import Region
from brats_viewer.core.series_values import Disc
from brats_viewer.features.series_values import disc_statistics, disc_values
from brats_viewer.intake.acquired import load_as_acquired, other_series
from brats_viewer.render.sections import acquired_section, as_tuples, turned_section
from brats_viewer.render.smooth import smoothly_enlarged
from brats_viewer.text.slices import acquired_words
from brats_viewer.workflows.opening import load_realigned
from tests.mapped_study import INTERCEPT, SLOPE, adc_pixels, assert_statistics, write_mapped_study
from tests.patients import AXIS_ORDERS, LESION_RAS, centred_affine, pdf_pages, read, save, write_patient


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    return write_mapped_study(tmp_path_factory.mktemp("mapped"))


def in_grid(study, world):
    return apply_affine(np.linalg.inv(study.grid.affine), world)


def test_values_equal_those_of_the_dicom_files(mapped):
    study = load_study(mapped)
    assert [offer.title for offer in other_series(study)] == ["11 DWI b=0", "11 DWI b=1000", "12 ADC"]
    with pytest.raises(InputError, match="Several other series are named 'dwi'"):
        load_series(study, "dwi")
    adc, labels = load_series(study, "adc"), load_label_map(mapped / "seg.nii.gz", study).labels.full(study.grid.shape)
    assert (adc.unit, adc.placing) == ("10^-6 mm2/s", Placing.HEADERS)
    values, centres, _ = adc_pixels(mapped)

    disc = Disc(tuple(in_grid(study, (-8.2, 7.1, 5.0))), (0, 0, 1), 6.0)
    inside = (abs(centres[:, 2] - 4) < 0.1) & (np.hypot(*(centres[:, :2] - (-8.2, 7.1)).T) <= 6)
    assert_statistics(disc_statistics(adc, disc), values[inside])
    assert disc_statistics(adc, disc._replace(centre=(500, 0, 0))) is None

    under = ndimage.map_coordinates(labels, in_grid(study, centres).T + 1e-6, order=0)
    found = region_values(study, adc, labels)
    for region in (Region.ENHANCING, Region.OEDEMA, Region.WHOLE):
        assert_statistics(found[region].statistics, values[np.isin(under, region.labels)])
    assert not found[Region.OEDEMA].is_current(study, np.roll(labels, 1, axis=0))
    moved = load_realigned(study, {Sequence.T2: Adjustment((2, 0, 0))})
    for measured in (found[Region.OEDEMA], disc_values(study, adc, disc)):
        assert measured.is_current(study, labels)
        assert not measured.is_current(moved, labels)
    assert "covers only" in region_values(study, replace(adc, array=adc.array[..., :7]), labels)[Region.WHOLE]
    with pytest.raises(InputError, match="not confirmed"):
        region_values(study, replace(adc, placing=Placing.UNCONFIRMED), labels)


def test_the_command_line_reports_them(mapped, tmp_path):
    words = ["analyze", mapped, "--mask", mapped / "seg.nii.gz", "--series-values", "adc", "--out", tmp_path / "out"]
    assert cli.main([*map(str, words), "--deidentify"]) == 0
    assert "Edited by a reader" not in pdf_pages(tmp_path / "out/report.pdf")[0]
    entries = {
        entry["region"]: entry for entry in json.loads((tmp_path / "out/result.json").read_text())["series_values"]
    }
    assert (entries["whole"]["series"], entries["whole"]["unit"]) == ("Other series 1", "10^-6 mm2/s")
    assert entries["oedema"]["statistics"]["mean"] == pytest.approx(3 * 700 * SLOPE + INTERCEPT, rel=0.05)


def test_voxels_without_a_number_are_not_counted_as_zero(tmp_path):
    folder = write_patient(tmp_path / "patient")
    blood_volume, outline = read(folder / "case_t2.nii.gz") / 100, read(folder / "case_seg.nii.gz")
    blood_volume[outline == 1] = blood_volume[*np.argwhere(outline == 2)[::50].T] = np.nan
    save(folder / "case_rcbv.nii.gz", blood_volume.astype(np.float32))
    study = load_study(folder)
    labels = load_label_map(folder / "case_seg.nii.gz", study).labels.full(study.grid.shape)
    found = region_values(study, load_series(study, "rcbv"), labels)
    assert_statistics(found[Region.OEDEMA].statistics, blood_volume[(outline == 2) & np.isfinite(blood_volume)])
    assert found[Region.NECROSIS] == "the series covers only 0% of it"


def test_a_series_is_aligned_or_said_not_to_be(tmp_path):
    study = load_study(write_mapped_study(tmp_path / "moved", moved_mm=3))
    adc = load_series(study, "ADC")
    middle = apply_affine(study.grid.affine @ adc.to_grid, (np.array(adc.array.shape) - 1) / 2)
    assert adc.placing is Placing.REGISTERED
    assert np.linalg.norm(middle) < 0.7

    folder = write_patient(tmp_path / "files")
    noise = np.random.default_rng(0).random((48, 56, 40), np.float32)
    far = centred_affine()
    far[0, 3] += 300
    save(folder / "case_rcbv.nii.gz", noise)
    save(folder / "case_adc.nii.gz", noise, far)
    study = load_study(folder)
    assert load_series(study, "rcbv").placing is Placing.UNCONFIRMED
    with pytest.raises(InputError, match="does not overlap the brain"):
        load_series(study, "adc")


def test_slices_as_acquired_keep_their_pixels_numbers_and_places(mapped, tmp_path):
    study = load_study(mapped)
    t1c = load_as_acquired(study)[Sequence.T1C]
    section = acquired_section(study, Plane.AXIAL, t1c, tuple(in_grid(study, LESION_RAS)))
    assert acquired_words(t1c, Plane.AXIAL, section.index) == (
        "Image 6 / 14 · 2.5 mm, gap 0.5",
        "As acquired, 0.5 mm pixels",
    )
    assert section.own_values().shape == (112, 96)

    folder = write_patient(
        tmp_path / "reordered", (60, 70, 10), centred_affine((60, 70, 10), (0.8, 0.8, 4)), AXIS_ORDERS[37]
    )
    study = load_study(folder)
    t1c = load_as_acquired(study)[Sequence.T1C]
    section = acquired_section(study, Plane.AXIAL, t1c, tuple(in_grid(study, LESION_RAS)))
    row, column = np.argwhere(section.own_values() > 900).mean(axis=0) + 0.5
    corner, across, down = np.array(section.own_frame)
    shown = section.to_volume(*(corner + column * (across - corner) + row * (down - corner)))
    np.testing.assert_allclose(apply_affine(study.grid.affine, shown), (*LESION_RAS[:2], 6), atol=0.25)
    assert (t1c.slice_axis, section.letters) == (2, Plane.AXIAL.letters)

    shutil.copy(folder / "case_t2.nii.gz", folder / "case_t1.nii.gz")
    with pytest.raises(InputError, match="have moved or changed"):
        load_as_acquired(study)


@pytest.mark.parametrize("plane", Plane)
def test_turned_slices_and_their_letters_are_true(patient, plane):
    study = load_study(patient)
    scan, lesion = study.scans[Sequence.T1C].array, tuple(in_grid(study, LESION_RAS))
    for turn in (np.eye(3), *Rotation.random(12, np.random.default_rng(1)).as_matrix()):
        section = turned_section(study, plane, as_tuples(turn), lesion)
        values = section.values(scan)
        pixels = np.argwhere(values > 0)[::17]
        points = np.array([section.to_volume(column + 0.5, row + 0.5) for row, column in pixels])
        np.testing.assert_allclose(values[*pixels.T], ndimage.map_coordinates(scan, points.T, float, order=1), atol=0.5)
        assert section.holds(tuple(points))
        origin = np.array(section.to_volume(0, 0))
        for letters, towards in ((section.letters.right, (1, 0)), (section.letters.top, (0, -1))):
            ras = study.grid.affine[:3, :3] @ (section.to_volume(*towards) - origin)
            along = dict(zip("RASLPI", [*ras, *-ras], strict=True))
            assert letters[0] == max(along, key=along.get)
            assert all(along[letter] > 0.38 for letter in letters)


def test_smooth_outlines_keep_every_voxel():
    labels = np.random.default_rng(0).choice(np.array([0, 0, 1, 2, 4], np.uint8), (20, 24))
    enlarged = smoothly_enlarged(labels, (np.arange(20 * 9) + 0.5) / 9, (np.arange(24 * 9) + 0.5) / 9)
    np.testing.assert_array_equal(enlarged[4::9, 4::9], labels)
    assert (enlarged != labels.repeat(9, axis=0).repeat(9, axis=1)).mean() > 0.05
