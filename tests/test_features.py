import numpy as np
import pytest

from brats_viewer import Case, Compartment, brush, compute_results, load_study, wording
from brats_viewer.features.catalogue import FIRST_ORDER, SHAPE
from brats_viewer.features.first_order import first_order
from brats_viewer.features.shape import shape_features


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
    flat = first_order(np.full(9, 0.1))
    assert (flat["Skewness"], flat["Kurtosis"], flat["Entropy"]) == (0, 0, 0)


def test_what_cannot_be_measured_says_why(patient):
    (patient / "case_t1.nii.gz").unlink()
    case = Case(load_study(patient))
    case.mask.apply(brush(case.study.grid.shape, (20, 20, 20), (20, 20, 20), 4, Compartment.ENHANCING))
    case.mask.apply(brush(case.study.grid.shape, (30, 30, 20), (30, 30, 20), 1, Compartment.NECROSIS))
    results = compute_results(case.snapshot())
    assert wording.feature_texts(results, SHAPE, SHAPE.features[0]) == ["257", "too small", "absent"]
    assert wording.feature_texts(results, FIRST_ORDER[0], FIRST_ORDER[0].features[0])[0] == "no scan"
