import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import brats_viewer
from brats_viewer import Case, Compartment, brush, compute_results, load_label_map, load_study
from brats_viewer.features import tasks
from brats_viewer.features.catalogue import CATALOGUE, FILTERED, ORIGINAL
from brats_viewer.features.extract import extract_features, measure
from brats_viewer.features.paper_sets import AGE, ISLAM_50, SUTER_30, SUTER_ALL, search
from brats_viewer.features.radiomics.first_order import first_order
from brats_viewer.features.radiomics.geometry import fractal_dimension, geometry_features
from brats_viewer.features.radiomics.rim import rim_features
from brats_viewer.features.radiomics.shape import shape_features
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.text import results as results_text
from tests.patients import AXIS_ORDERS, write_patient

POINTS = np.moveaxis(np.indices((71, 71, 71)), 0, -1) - 35.2
RADII = np.linalg.norm(POINTS, axis=-1)


def test_the_sets_have_the_papers_sizes():
    assert len([name for name in CATALOGUE if FILTERED in name]) == 1128
    assert len([name for name in CATALOGUE if ORIGINAL in name]) == 1128 + 42
    assert len([name for name in SUTER_ALL if name.startswith(("rim_", "ratio_"))]) == 15
    assert len([name for name in SUTER_ALL if name.startswith("atlas_")]) == 43
    assert (len(set(SUTER_30)), len(set(ISLAM_50))) == (30, 50)
    assert {*SUTER_30, *ISLAM_50} - CATALOGUE.keys() == {AGE}
    assert len({entry.title for entry in CATALOGUE.values()}) == len(CATALOGUE)
    assert search(CATALOGUE, "EDEMA  sphericity") == ["ed_original_shape_Sphericity"]


def test_a_block_has_the_known_sizes():
    sizes = shape_features(np.ones((10, 20, 30), bool))
    assert sizes["VoxelVolume"] == 6000
    assert sizes["MeshVolume"] == pytest.approx(6000, rel=0.01)
    assert sizes["SurfaceArea"] == pytest.approx(2200, rel=0.07)
    assert sizes["MajorAxisLength"] == pytest.approx(4 * np.sqrt((30**2 - 1) / 12))
    assert sizes["Maximum2DDiameterSlice"] == pytest.approx(np.hypot(9, 20))
    assert sizes["Maximum2DDiameterColumn"] == pytest.approx(np.hypot(9, 30))
    assert sizes["Maximum2DDiameterRow"] == pytest.approx(np.hypot(19, 30))
    assert sizes["Maximum3DDiameter"] == pytest.approx(np.linalg.norm([9, 19, 30]))


def test_first_order_of_known_values():
    values = first_order(np.array([0.0, 10, 30, 40] * 2))
    assert (values["Mean"], values["Variance"], values["Entropy"], values["Uniformity"]) == (20, 250, 1, 0.5)
    assert first_order(np.array([-30.0, 1, 51, 52, 60, 80]))["Mode"] == 62.5
    flat = first_order(np.full(9, 0.1))
    assert (flat["Skewness"], flat["Kurtosis"], flat["Entropy"]) == (0, 0, 0)


def test_a_turned_ellipsoid_has_its_own_axes():
    axes = np.array([[2, 2, 1], [-2, 1, 2], [1, -2, 2]]) / 3
    values = geometry_features(np.square(POINTS @ axes.T / (30, 20, 10)).sum(-1) < 1, np.array([30.0, 35, 40]))
    for ordinal, length, axis in zip(("First", "Second", "Third"), (60, 40, 20), axes, strict=True):
        assert values[f"{ordinal}AxisLength"] == pytest.approx(length, abs=0.15)
        assert values[f"{ordinal}Eigenvalue"] == pytest.approx(length**2 / 20, rel=0.02)
        assert abs(axis @ [values[f"{ordinal}Axis{way}"] for way in ("Left", "Posterior", "Superior")]) > 0.999
    assert (values["CentroidLeft"], values["CentroidSuperior"]) == pytest.approx((5.2, -4.8), abs=0.05)
    assert values["MeridionalEccentricity"] == pytest.approx(np.sqrt(1 - 1 / 9), abs=0.005)
    assert values["EquatorialEccentricity"] == pytest.approx(np.sqrt(1 - 4 / 9), abs=0.005)


@pytest.mark.parametrize("width", [2, 5, 12])
def test_a_shell_has_its_width(width):
    values = rim_features((RADII >= 15) & (15 + width > RADII), RADII < 15)
    assert values["SphericalWidth"] == pytest.approx(width, abs=0.05)
    assert (values["MeanWidth"], values["MedianWidth"]) == pytest.approx((width, width), abs=0.35)


def test_an_off_centre_cavity_makes_the_rim_uneven():
    necrosis = np.linalg.norm(POINTS - (0, 6, 0), axis=-1) < 10
    values = rim_features((RADII < 20) & ~necrosis, necrosis)
    assert values["MaximumWidth"] == pytest.approx(16, abs=0.6)
    assert values["MedianWidth"] == pytest.approx(20 - np.hypot(10, 6), abs=0.5)
    assert values["GeometricHeterogeneity"] == pytest.approx((16 - (20 - np.sqrt(76))) / 16, abs=0.04)


def test_fractal_dimensions_of_known_sets():
    i, j, k = np.indices((64, 64, 64))
    sierpinski = (i & j == 0) & (j & k == 0) & (i & k == 0)
    known = [(i >= 0, 3), (k == 5, 2), ((i == j) & (j == k), 1), (sierpinski, 2), ((i & j == 0), 1 + np.log2(3))]
    for region, dimension in known:
        assert fractal_dimension(np.pad(region, (3, 8))) == pytest.approx(dimension)
        assert fractal_dimension(region.transpose(2, 0, 1)[::-1]) == pytest.approx(dimension)


def measured(folder):
    study = load_study(folder)
    return measure(study, load_label_map(study.label_maps[0], study).labels.full(study.grid.shape))


@pytest.mark.parametrize("order", AXIS_ORDERS[3::11])
def test_voxel_order_changes_nothing(patient, tmp_path, order):
    plain, turned = measured(patient), measured(write_patient(tmp_path / "turned", order=order))
    assert turned.features == plain.features
    assert turned.findings == plain.findings
    assert (plain.features["et_geometry_CentroidLeft"], plain.features["et_geometry_CentroidPosterior"]) == (9.5, -8.5)


def test_an_edit_measures_only_what_it_touched_and_gives_what_a_fresh_start_does(patient, monkeypatch):
    study = load_study(patient)
    labels = load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)
    earlier, shapes, real = measure(study, labels), [], tasks.measure_shape
    monkeypatch.setattr(tasks, "measure_shape", lambda code, region: shapes.append(code) or real(code, region))
    strokes = [
        (np.s_[30:33, 12:14, 24], 2, ["ed"]),
        (np.s_[8:14, 35:40, 15:19], 4, ["et"]),
        (labels == 1, 0, []),
        (np.s_[44:, :3, :3], 1, ["ncr"]),
    ]
    for where, label, touched in strokes:
        labels[where], shapes[:] = label, []
        earlier = measure(study, labels, earlier)
        assert shapes == touched
        assert earlier.features == pytest.approx(extract_features(study, labels))


def test_what_cannot_be_measured_says_why(patient):
    (patient / "case_t1.nii.gz").unlink()
    case = Case(load_study(patient))
    assert {results_text.feature_text(compute_results(case.snapshot()), "et_geometry_FirstAxisLength")} == {"absent"}
    case.mask.apply(brush(case.study.grid.shape, (20, 20, 20), (20, 20, 20), 4, Compartment.ENHANCING))
    case.mask.apply(brush(case.study.grid.shape, (30, 30, 20), (30, 30, 20), 1, Compartment.NECROSIS))
    results = compute_results(case.snapshot())
    expected = {
        "et_original_shape_VoxelVolume": "257",
        "ncr_original_shape_VoxelVolume": "too small",
        "ed_original_shape_VoxelVolume": "absent",
        "et_t1_original_firstorder_Mean": "no scan",
        "rim_MeanWidth": "no rim",
        "ratio_et_to_ed": "absent",
        "atlas_Left-Caudate": "no atlas fit",
    }
    assert {name: results_text.feature_text(results, name) for name in expected} == expected


def test_without_t2_and_flair_nothing_rests_on_oedema(patient):
    for name in ("t2", "flair"):
        (patient / f"case_{name}.nii.gz").unlink()
    features = measured(patient).features
    for name in ("ed_geometry_Volume", "wt_t1c_histogram_Mean", "ratio_et_to_wt", "et_geometry_TumourShare"):
        assert features[name] is None
    assert features["ratio_et_to_ncr"] > 0


@pytest.mark.skipif(sys.platform != "linux", reason="the cache folder is set through XDG_CACHE_HOME")
def test_kernels_are_cached_where_the_install_cannot_be_written(tmp_path):
    package = shutil.copytree(
        Path(brats_viewer.__file__).parent, tmp_path / "brats_viewer", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "resources").symlink_to(RESOURCES)
    (package / "features" / "__pycache__").touch()  # permissions would not stop root
    code = (
        "from brats_viewer.features import tasks; from brats_viewer.features.radiomics import kernels;"
        " tasks.warm_up(None); "
        "print(len(kernels.count_textures.stats.cache_hits), len(kernels.perpendicular_chords.stats.cache_hits))"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    hits = [subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment) for _ in range(2)]
    assert [text.split() for text in hits] == [[b"0", b"0"], [b"1", b"1"]]
