"""Label maps made elsewhere: the result is right, or a question."""

import json
import pickle
import random
import zlib
from itertools import permutations

import highdicom as hd
import nibabel as nib
import nrrd
import numpy as np
import pydicom
import pytest
from pydicom.sr.coding import Code

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.label_schemes import SCHEMES
from brats_viewer.core.labels import Region, count_labels
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.t1c_voxels import labels_on_t1c
from brats_viewer.export.dicom.source import source_images
from brats_viewer.export.nifti import mask_nifti
from brats_viewer.intake.label_maps.dicom_seg import read_segmentation
from brats_viewer.intake.label_maps.meanings import parse_labels, segment_meaning
from brats_viewer.intake.label_maps.question import AmbiguousLabels
from brats_viewer.store.journal import Journal
from tests.dicom_files import write_study
from tests.patients import SHAPE, centred_affine, make_patient, pdf_pages, read, save, write_patient

LABELS = make_patient()[1]
NAMES = (
    *("mask", "BraTS2021_00001_seg", "BraTS-GLI-00001-000-seg", "BraTS-GLI-00001-100-seg", "BraTS-PED-00001-000-seg"),
    *("BRATS_001", "VSD.Brain.OT", "nnunet", "hd-glio", "deepbratumia"),
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return bv.load_study(write_patient(tmp_path_factory.mktemp("label_maps") / "patient"))


def numbered(necrosis, oedema, enhancing):
    return np.uint16([0, necrosis, oedema, 0, enhancing])[LABELS]


def loaded(path, study, labels=None):
    return bv.load_label_map(path, study, labels).labels.full(study.grid.shape)


def exported(study, labels, scheme="brats2021"):
    case = bv.Case(study)
    case.use(Segmentation(Source.MODEL, "any", Packed.of(labels)))
    return mask_nifti(case.snapshot(), SCHEMES[scheme])


def slicer_file(path, array, *segments):
    """`segments` are (name, layer, value)."""
    lps = np.diag([-1, -1, 1, 1]) @ centred_affine()
    directions = lps[:3, :3].T if array.ndim == 3 else np.vstack([np.full(3, np.nan), lps[:3, :3].T])
    header = {"space": "left-posterior-superior", "space directions": directions, "space origin": lps[:3, 3]}
    for index, fields in enumerate(segments):
        header |= {f"Segment{index}_{k}": str(v) for k, v in zip(("Name", "Layer", "LabelValue"), fields, strict=False)}
    nrrd.write(str(path), array.astype(np.uint8), header)
    return path


def test_any_numbering_under_any_name_is_right_or_a_question(study, tmp_path):
    chance, right = random.Random(13), 0
    for numbers in permutations(range(1, 6), 3):
        for name in chance.sample(NAMES, 4):
            # A third of the masks lack the necrosis, as HD-GLIO's do.
            has_necrosis = chance.random() > 1 / 3
            values = numbered(numbers[0] * has_necrosis, *numbers[1:])
            try:
                labels = loaded(save(tmp_path / f"{name}.nii", values), study)
            except AmbiguousLabels as question:
                assert [each.value for each in question.values] == sorted(np.unique(values)[1:])
                continue
            np.testing.assert_array_equal(labels, numbered(has_necrosis, 2, 4), f"{numbers} as {name}")
            right += 1
    assert right > 30


@pytest.mark.parametrize(
    ("numbers", "title"), [((2, 1, 3), "Decathlon"), ((2, 4, 1), "BraTS-PED"), ((0, 1, 2), "HD-GLIO")]
)
def test_the_images_overrule_the_name(study, tmp_path, numbers, title):
    found = bv.load_label_map(save(tmp_path / "BraTS-GLI-00001-000.nii.gz", numbered(*numbers)), study)
    np.testing.assert_array_equal(found.labels.full(SHAPE), numbered(bool(numbers[0]), 2, 4))
    assert found.mapping_basis.startswith(f"{title}, which the images agree with") and not found.doubts
    assert ("leaves necrosis unlabelled" in found.mapping_basis) == (title == "HD-GLIO")


def test_the_question_describes_each_value_and_its_suggestion_is_an_answer(study, tmp_path):
    path = save(tmp_path / "mask.nii.gz", numbered(300, 10, 20))
    with pytest.raises(AmbiguousLabels, match=r"20: 0\.\d mL; enhances") as asked:
        loaded(path, study)
    assert pickle.loads(pickle.dumps(asked.value)).values == asked.value.values
    answer = str(asked.value).split("suggest --labels ")[1].split()[0]
    np.testing.assert_array_equal(loaded(path, study, answer), LABELS)
    np.testing.assert_array_equal(loaded(path, study, {20: "ET", 10: "edema", 300: "ignore"}), numbered(0, 2, 4))
    np.testing.assert_array_equal(loaded(path, study, "20=enhancing, others=ignore"), numbered(0, 0, 4))
    with pytest.raises(AmbiguousLabels, match="by 10, 300"):
        loaded(path, study, "20=enhancing")
    (doubt,) = bv.load_label_map(path, study, "10=necrosis,20=enhancing,300=oedema").doubts
    assert "its necrosis looks like oedema" in doubt


@pytest.mark.parametrize(
    "text",
    ["1=oedema,2=enhancing", " 1 = Edema; 2: Enhancing tumor ", "0=background 1=odema 2=enhansing,", "1=ED,2=ET"],
)
def test_spelling_is_forgiven(text):
    assert parse_labels(text).meanings == {1: 2, 2: 4}
    assert parse_labels("HD-GLIO").scheme is SCHEMES["hdglio"]


@pytest.mark.parametrize("text", ["", "brats", "1=vessel", "1=oedema,1=enhancing", "0=oedema", "1=oedema,2", "-1=ed"])
def test_what_is_no_answer(text):
    with pytest.raises(bv.InputError):
        parse_labels(text)


@pytest.mark.parametrize(
    ("name", "code", "meaning"),
    [
        ("Surrounding non-enhancing FLAIR hyperintensity", "", 2),
        ("Non-enhancing T2/FLAIR abnormalities", "", 2),
        ("Unenhancing core", "", 1),
        ("NonEnhancingTumor", "", 1),
        ("NCR/NET", "", 1),
        ("GD-enhancing tumor", "", 4),
        ("Resection cavity", "", 5),
        ("Tumor core", "", Region.CORE),
        ("Segment_1", "79654002", 2),
        ("Enhancing tumour", "79654002", None),
        ("Enhancing vessel", "", None),
        ("Enhancing + necrosis", "", None),
        ("enhancing and non-enhancing", "", None),
        ("No oedema", "", None),
        ("Radiation necrosis", "6574001", None),
        ("Glioma", "115240006", None),
    ],
)
def test_a_name_decides_only_when_all_of_it_is_understood(name, code, meaning):
    assert segment_meaning(name, code, "") == meaning


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("value", [1, 2, 4, 255])
def test_a_whole_tumour_is_never_taken_for_one_compartment(study, tmp_path, name, value):
    with pytest.raises(AmbiguousLabels, match="whole tumour under one value"):
        loaded(save(tmp_path / f"{name}.nii", numbered(value, value, value)), study)


def test_a_whole_tumour_is_not_divided_by_guessing(study, tmp_path):
    path = save(tmp_path / "mask.nii", numbered(1, 1, 1))
    with pytest.raises(AmbiguousLabels, match="nothing to divide it"):
        loaded(path, study, "1=core")
    case = bv.Case(study)
    case.use(bv.load_label_map(path, study, "1=tumour"))
    case.clinical = bv.Clinical(age_years=60)
    results = bv.compute_results(case.snapshot())
    assert results.volumes.whole_ml == np.count_nonzero(numbered(1, 1, 1)) / 1000
    assert (results.volumes.enhancing_ml, results.volumes.oedema_ml, results.findings.lesions[0].enhancing_ml) == (
        None,
    ) * 3
    assert isinstance(results.survival, bv.Withheld)
    assert "not a finding" in bv.load_label_map(path, study, "1=oedema").doubts[0]


def test_a_mask_on_healthy_brain_is_questioned(study, tmp_path):
    path = save(tmp_path / "BraTS2021_00001_seg.nii", LABELS[::-1])
    with pytest.raises(AmbiguousLabels, match="looks healthy"):
        loaded(path, study)
    assert "looks healthy" in bv.load_label_map(path, study, "brats2021").doubts[0]


def test_slicers_names_decide(study, tmp_path):
    path, values = tmp_path / "Segmentation.seg.nrrd", numbered(3, 2, 1)
    slicer_file(path, values, ("enhancing tumor", 0, 1), ("edema", 0, 2), ("necrosis", 0, 3))
    np.testing.assert_array_equal(loaded(path, study), LABELS)
    slicer_file(path, values, ("enhancing tumor", 0, 1), ("edema", 0, 2), ("Dr X's", 0, 3))
    with pytest.raises(AmbiguousLabels) as asked:
        loaded(path, study)
    assert [each.suggestion for each in asked.value.values] == [4, 2, None]
    np.testing.assert_array_equal(loaded(path, study, "3=necrosis"), LABELS)
    slicer_file(path, numbered(1, 2, 3), *((f"Segment_{value}", 0, value) for value in (1, 2, 3)))
    np.testing.assert_array_equal(loaded(path, study), LABELS)


@pytest.mark.parametrize(
    "segments",
    [
        [("edema", 0, 1), ("necrotic core", 1, 1), ("enhancing", 2, 1)],
        [("Whole tumor",), ("Tumor core",), ("Enhancing tumor",)],
    ],
)
def test_slicers_layers_may_overlap(study, tmp_path, segments):
    layers = np.stack([LABELS > 0, np.isin(LABELS, (1, 4)), LABELS == 4])
    np.testing.assert_array_equal(loaded(slicer_file(tmp_path / "a.seg.nrrd", layers, *segments), study), LABELS)


@pytest.mark.parametrize(("scheme", "cavity"), [("brats2021", 5), ("brats2024", 4)])
def test_a_cavity_is_exported_and_opens_again(study, tmp_path, scheme, cavity):
    labels, path = numbered(5, 2, 4).astype(np.uint8), tmp_path / "m.nii.gz"
    path.write_bytes(exported(study, labels, scheme))
    np.testing.assert_array_equal(read(path) == cavity, labels == 5)
    found = bv.load_label_map(path, study)
    np.testing.assert_array_equal(found.labels.full(SHAPE), labels)
    assert found.post_treatment and not found.doubts


def test_a_cavity_of_fluid_needs_no_name(tmp_path):
    folder = write_patient(tmp_path / "patient")
    flair = read(folder / "case_flair.nii.gz")
    save(folder / "case_flair.nii.gz", np.where(LABELS == 1, 100, flair).astype(np.int16))
    path = save(tmp_path / "mask.nii", numbered(4, 2, 3))
    np.testing.assert_array_equal(loaded(path, bv.load_study(folder)), numbered(5, 2, 4))


def test_a_header_that_outlived_its_numbering_is_not_believed(study, tmp_path):
    path = tmp_path / "m.nii.gz"
    path.write_bytes(exported(study, LABELS))
    header = nib.load(path).header
    for values in (numbered(2, 1, 4), numbered(1, 1, 1)):
        nib.save(nib.Nifti1Image(values, centred_affine(), header), path)
        with pytest.raises(AmbiguousLabels):
            loaded(path, study)


@pytest.mark.parametrize("kind", ["BINARY", "LABELMAP", "FRACTIONAL", "deflated"])
def test_each_kind_of_dicom_segmentation(tmp_path, kind):
    write_study(tmp_path / "in")
    study = bv.load_study(tmp_path / "in")
    case = bv.Case(study)
    case.use(bv.load_label_map(save(tmp_path / "m.nii", LABELS), study))
    images, values = source_images(study), labels_on_t1c(study, case.mask.labels).T
    names = ("Unenhancing core", "Surrounding non-enhancing FLAIR hyperintensity", "Enhancing tumor")
    tumour = Code("108369006", "SCT", "Neoplasm")
    segments = [hd.seg.SegmentDescription(n, name, tumour, tumour, "MANUAL") for n, name in enumerate(names, 1)]
    kind, is_deflated = kind.replace("deflated", "BINARY"), kind == "deflated"
    made = hd.seg.Segmentation(images, np.minimum(values, 3), kind, segments, hd.UID(), 9, hd.UID(), 1, *"abcd")
    if is_deflated:
        frames = [zlib.compress(np.packbits(frame, bitorder="little"), wbits=-15) for frame in made.pixel_array]
        made.PixelData = pydicom.encaps.encapsulate(frames)
        made["PixelData"].VR, made["PixelData"].is_undefined_length = "OB", True
        made.file_meta.TransferSyntaxUID = "1.2.840.10008.1.2.8.1"
    made.save_as(tmp_path / "seg.dcm", implicit_vr=False, little_endian=True, force_encoding=True)
    np.testing.assert_array_equal(loaded(tmp_path / "seg.dcm", study), case.mask.labels)
    (tmp_path / "cut.dcm").write_bytes((tmp_path / "seg.dcm").read_bytes()[:-300])
    with pytest.raises(bv.InputError, match="truncated"):
        loaded(tmp_path / "cut.dcm", study)


def test_a_dicom_segmentation_of_one_slice(tmp_path):
    write_study(tmp_path / "in")
    case = bv.Case(bv.load_study(tmp_path / "in"))
    labels = LABELS * (np.arange(SHAPE[2]) == 25)
    case.use(Segmentation(Source.MODEL, "any", Packed.of(labels)))
    bv.write_results(bv.compute_results(case.snapshot()), tmp_path / "out")
    np.testing.assert_array_equal(loaded(tmp_path / "out" / "segmentation.dcm", case.study), labels)


def test_the_mapping_is_shown_and_stored(patient, tmp_path, capsys):
    path, out = save(tmp_path / "m.nii.gz", numbered(7, 8, 9)), tmp_path / "out"
    words = ["analyze", str(patient), "--mask", str(path), "--out", str(out)]
    assert main(words) == 2 and not out.exists()
    assert main([*words, "--labels", "7=ignore,8=oedema,9=enhancing"]) == 0
    sentence = "read as 7=ignore, 8=oedema, 9=enhancing (as the user gave them)"
    assert sentence in capsys.readouterr().out and sentence in " ".join(pdf_pages(out / "report.pdf"))
    assert json.loads((out / "result.json").read_text())["mask"]["labels"] == {
        "7": "ignore",
        "8": "oedema",
        "9": "enhancing",
    }
    journal = Journal(bv.load_study(patient))
    journal.begin()
    journal.case.use(bv.load_label_map(patient / "case_seg.nii.gz", journal.case.study))
    journal.close()
    assert bv.stored_case(journal.case.study).mask.segmentation.mapping == ((1, 1), (2, 2), (4, 4))


def test_predictions_are_scored_in_their_own_numbering_and_poor_ones_count(tmp_path, capsys):
    (predictions := tmp_path / "predictions").mkdir()
    for number, values in enumerate([numbered(2, 1, 3)[::-1], numbered(2, 1, 3)]):
        name = f"BraTS-GLI-0000{number}-000"
        write_patient(tmp_path / "cohort" / name, seed=number)
        save(predictions / f"{name}.nii.gz", values)
    assert main(["segmentation", "evaluate", str(tmp_path / "cohort"), "--predictions", str(predictions)]) == 0
    printed = capsys.readouterr().out
    dice = {line.split()[0]: line.split()[1:4] for line in printed.splitlines() if line.startswith("BraTS")}
    assert dice == {"BraTS-GLI-00000-000": ["0.000"] * 3, "BraTS-GLI-00001-000": ["1.000"] * 3}
    assert "read as 1=oedema, 2=necrosis, 3=enhancing" in printed


def test_a_segmentation_from_dcmqi(real_data):
    file = read_segmentation("ReMIND", pydicom.dcmread(real_data / "dicom" / "ReMIND_seg.dcm"))
    voxels = pydicom.dcmread(real_data / "dicom" / "ReMIND_seg.dcm").pixel_array.sum()
    assert [layer.volume.array.sum() for layer in file.layers] == [voxels]
    assert file.segments[1].name == "Glioma" and segment_meaning(*file.segments[1]) is None


def test_the_hard_masks_of_a_real_patient(real_data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(real_data)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    import hard_inputs

    studies = {}

    def volumes(name):
        (folder := tmp_path / name).mkdir()
        patient, _, mask, *_ = getattr(hard_inputs, name)(folder)
        study = studies[patient] = studies.get(patient) or bv.load_study(patient)
        found = bv.load_label_map(mask, study)
        assert not found.doubts
        return count_labels(found.labels.values())[[1, 2, 4]].tolist()

    for name in ("slicer_named_segments", "slicer_overlapping_segments", "paediatric_labels"):
        assert volumes(name) == [8675, 107610, 9002]
    assert volumes("hd_glio_labels") == [0, 107610, 9002]
    assert volumes("nnunet_labels_named_by_patient") == [22889, 110884, 35912]
    for name, question in (
        ("cavity_label", "2=oedema,3=enhancing,4=cavity"),
        ("binary_mask_named_by_patient", "whole tumour"),
        ("mask_header_mirrored", "looks healthy"),
    ):
        with pytest.raises(AmbiguousLabels, match=question):
            volumes(name)
