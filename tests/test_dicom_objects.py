import math
import shutil
from dataclasses import replace
from datetime import date
from io import BytesIO

import highdicom as hd
import nibabel as nib
import numpy as np
import pydicom
import pytest
from scipy.spatial.transform import Rotation

import brats_viewer as bv
from brats_viewer.case.patient import Patient, Visit
from brats_viewer.cli import main
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.export.dicom.kinds import ObjectKind
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.patients import write_patient
from brats_viewer.workflows.dicom_objects import chosen_objects
from brats_viewer.workflows.visits import outline_visit, refresh_summary
from tests.cases import STROKE
from tests.dicom_files import PROTOCOL, write_study
from tests.dicom_readers import dice_in_the_world, dicom_errors, groups_by_dcmqi, segments_by_dcmqi
from tests.patients import LESION_RAS, SHAPE, centred_affine, make_patient, pdf_pages, save

DICOM_NAMES = ("segmentation.dcm", "measurements.dcm", "diameters.dcm", "report.dcm")
LABELS, SHA256 = make_patient()[1], "ab" * 32


def items(parent, meaning=None):
    """The content items at any depth under `parent`; with `meaning`, those of that name."""
    found = [each for child in parent.get("ContentSequence", ()) for each in (child, *items(child))]
    return [each for each in found if meaning in (None, each.ConceptNameCodeSequence[0].CodeMeaning)]


def totals(report):
    return {
        items(each, "Tracking Identifier")[0].TextValue: each.MeasuredValueSequence[0].FloatingPointValue
        for section in items(report, "Derived Imaging Measurements")
        for each in section.ContentSequence
    }


def by_model(labels):
    return Segmentation(Source.MODEL, "unet", Packed.of(labels), model_sha256=SHA256)


def case_of(folder, labels=LABELS, **options):
    write_study(folder, **{"enhanced": True} | options)
    case = bv.Case(bv.load_study(folder))
    case.use(by_model(labels))
    return case


def objects_of(case, *kinds):
    """The first object of each series, as it would be sent."""
    made = chosen_objects(bv.compute_results(case.snapshot()), kinds or list(ObjectKind))
    return {kind: pydicom.dcmread(BytesIO(files[0])) for kind, files in made.files.items()}


def assert_same_in_the_world(folder, mask):
    """Read by highdicom and nibabel alone."""
    segmentation, image = hd.seg.segread(folder / "segmentation.dcm"), nib.load(folder / mask)
    volume, labels = segmentation.get_volume(combine_segments=True), np.asarray(image.dataobj)
    to_mask = np.linalg.inv(image.affine) @ np.diag([-1, -1, 1, 1]) @ volume.affine
    for segment in segmentation.SegmentSequence:
        label = {"C113842": 4, "C81175": 1, "79654002": 2}[segment.segmented_property_type.value]
        places = nib.affines.apply_affine(to_mask, np.argwhere(volume.array == segment.SegmentNumber))
        np.testing.assert_allclose(places, places.round(), atol=0.01)
        assert (labels[*places.round().astype(int).T] == label).all()
    assert np.count_nonzero(volume.array) == np.count_nonzero(labels)


@pytest.mark.parametrize("enhanced", [False, True])
def test_dicom_objects_join_the_t1cs_study(tmp_path, enhanced):
    shape, turn = (63, 71, 20), Rotation.from_euler("xz", [12, 9], degrees=True).as_matrix()
    affine = centred_affine(shape, (0.8, 0.9, 2), turn)
    files = write_study(
        tmp_path / "in", shape, affine, enhanced=enhanced, PatientName="A^Ö", FrameOfReferenceUID="2.25.7"
    )
    mask, out = save(tmp_path / "m.nii.gz", make_patient(shape, affine)[1], affine), tmp_path / "out"
    results = bv.analyze(tmp_path / "in", out, mask=mask)
    sources = {each.SOPInstanceUID: each for each in map(pydicom.dcmread, files["t1ce"])}
    t1c = next(iter(sources.values()))
    segmentation, measurements, diameters, document = made = [pydicom.dcmread(out / name) for name in DICOM_NAMES]
    for each in made:
        assert (each.StudyInstanceUID, each.PatientID, each.PatientName) == (t1c.StudyInstanceUID, "H-123", "A^Ö")
        assert each.SeriesDate == each.InstanceCreationDate > "2025"
        assert "PRELIMINARY" in each.SeriesDescription
    for groups in segmentation.PerFrameFunctionalGroupsSequence:
        reference = groups.DerivationImageSequence[0].SourceImageSequence[0]
        source = sources[reference.ReferencedSOPInstanceUID]
        if enhanced:
            source = source.PerFrameFunctionalGroupsSequence[reference.ReferencedFrameNumber - 1].PlanePositionSequence[
                0
            ]
        assert groups.PlanePositionSequence[0].ImagePositionPatient == source.ImagePositionPatient
    assert_same_in_the_world(out, "segmentation_t1c.nii.gz")
    archived = " ".join(pdf_pages(document.EncapsulatedDocument[: document.EncapsulatedDocumentLength]))
    assert "Glioma MRI report" in archived
    assert "urvival" not in archived

    groups = hd.sr.srread(out / "measurements.dcm").content.get_volumetric_roi_measurement_groups()
    volumes = results.volumes
    assert [[each.value for each in group.get_measurements()] for group in groups] == [
        [volume_ml] for volume_ml in (volumes.enhancing_ml, volumes.necrosis_ml, volumes.oedema_ml)
    ]
    assert [group.tracking_uid for group in groups] == [each.TrackingUID for each in segmentation.SegmentSequence]
    assert totals(measurements) == {"Tumour core": volumes.core_ml, "Whole tumour": volumes.whole_ml}
    for report in (measurements, diameters):  # what OHIF's reader takes for granted
        assert items(items(report, "Image Library")[0], "Source")
        assert all(each.ContentSequence for each in items(report) if each.ValueType == "NUM")

    lesion, flair = hd.sr.srread(out / "diameters.dcm").content.get_image_measurement_groups()
    assert (lesion.tracking_identifier, flair.tracking_identifier) == ("Lesion 1", "Lesion 1, T2/FLAIR")
    lengths_mm = results.findings.lesions[0].diameters.lengths_mm
    for measurement, length_mm in zip(lesion.get_measurements(), lengths_mm, strict=True):
        (line,) = measurement.referenced_coordinates
        image = line.ContentSequence[0].ReferencedSOPSequence[0]
        frame = {"frame_number": image.ReferencedFrameNumber} if enhanced else {}
        ends = hd.spatial.ImageToReferenceTransformer.for_image(sources[image.ReferencedSOPInstanceUID], **frame)(
            line.value
        )
        assert measurement.value == length_mm == pytest.approx(math.dist(*ends), abs=0.06)
        np.testing.assert_allclose(ends.mean(axis=0), LESION_RAS * [-1, -1, 1], atol=2.5)
    assert groups[0].referenced_segment.referenced_sop_instance_uid == segmentation.SOPInstanceUID
    assert measurements.VerificationFlag == "UNVERIFIED"

    study = results.snapshot.study
    as_dicom, as_nifti = (bv.load_label_map(out / name, study) for name in (DICOM_NAMES[0], "segmentation_t1c.nii.gz"))
    np.testing.assert_array_equal(as_dicom.labels.full(study.grid.shape), as_nifti.labels.full(study.grid.shape))
    assert dicom_errors(out) == []


def test_the_segmentation_says_how_it_was_made(tmp_path):
    write_study(tmp_path / "in", StudyDate="2024.03.05", StudyTime="25:61", PatientSex="unknown", StudyInstanceUID="")
    case = bv.Case(bv.load_study(tmp_path / "in"))
    segmentation = bv.load_label_map(save(tmp_path / "m.nii.gz", make_patient()[1]), case.study)
    write_study(tmp_path / "other", PatientID="H-999")
    shutil.rmtree(tmp_path / "in")

    def kinds():
        bv.write_results(bv.compute_results(case.snapshot()), tmp_path / "out", overwrite=True)
        segments = pydicom.dcmread(tmp_path / "out" / "segmentation.dcm").SegmentSequence
        return [segment.SegmentAlgorithmType for segment in segments]

    assert kinds() == ["MANUAL"] * 3
    assert not bv.load_label_map(tmp_path / "out" / "segmentation.dcm", case.study).labels.values().any()
    case.mask.apply(STROKE)
    assert kinds() == ["MANUAL"]
    case.use(replace(segmentation, source=Source.MODEL))
    assert kinds() == ["AUTOMATIC"] * 3
    case.mask.apply(STROKE)
    case.sign("Dr\\ Zoë^=" + "ë" * 99)
    assert kinds() == ["SEMIAUTOMATIC"] * 3
    assert pydicom.dcmread(tmp_path / "out" / "measurements.dcm").VerificationFlag == "VERIFIED"

    shutil.copy(tmp_path / "out" / "segmentation.dcm", tmp_path / "other")
    other = bv.load_study(tmp_path / "other")
    with pytest.raises(bv.InputError, match="another patient"):
        bv.load_label_map(other.label_maps[0], other)
    assert dicom_errors(tmp_path / "out") == []


def test_the_same_content_keeps_its_uids_and_a_correction_names_what_it_replaces(tmp_path):
    case, out = case_of(tmp_path / "in"), tmp_path / "out"

    def export():
        results = bv.compute_results(case.snapshot())
        bv.write_dicom(results, out, slices=True, overwrite=True)
        bv.write_rtstruct(results, out / "rtstruct.dcm", overwrite=True)
        return [pydicom.dcmread(out / name) for name in (*DICOM_NAMES, "rtstruct.dcm", "outline_001.dcm")]

    def uids(objects):
        return [each.SOPInstanceUID for each in objects]

    def tracking_uids(objects):
        return [each.UID for report in objects[1:3] for each in items(report, "Tracking Unique Identifier")]

    first = export()
    assert all(SHA256 in each.SoftwareVersions and "PRELIMINARY" in each.SeriesDescription for each in first)
    assert uids(objects_of(case).values()) == uids(first)

    case.mask.apply(STROKE)
    case.sign("A. Reader")
    second = export()
    assert not set(uids(second)) & set(uids(first))
    assert all(" v2 (signed" in each.SeriesDescription for each in second)
    assert set(tracking_uids(first)) <= set(tracking_uids(second))
    for old, new in zip(first, second, strict=True):
        if new.Modality in ("SR", "DOC"):
            (replaced,) = new.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence
            assert replaced.ReferencedSOPInstanceUID == old.SOPInstanceUID
        elif new.Modality == "RTSTRUCT":
            assert new.PredecessorStructureSetSequence[0].ReferencedSOPInstanceUID == old.SOPInstanceUID
            assert new.ApprovalStatus == "UNAPPROVED"
        else:
            assert new.RelatedSeriesSequence[0].SeriesInstanceUID == old.SeriesInstanceUID
    again = objects_of(case)
    assert uids(again.values()) == uids(second)
    assert again[ObjectKind.MEASUREMENTS] == second[1]

    case.use(by_model(LABELS))  # the first outline again is no duplicate: it replaces the second
    (third,) = objects_of(case, ObjectKind.SEGMENTATION).values()
    assert third.SOPInstanceUID not in uids([*first, *second])
    assert third.RelatedSeriesSequence[-1].SeriesInstanceUID == second[0].SeriesInstanceUID
    assert dicom_errors(out) == []


def test_a_lesion_keeps_its_tracking_uid_at_a_later_visit(tmp_path):
    later = LABELS.copy()
    later[10:22, 28:40, 12:24] = 4  # new and larger, so it is this visit's lesion 1
    cases = [case_of(tmp_path / f"{seed}", labels, seed=seed) for seed, labels in enumerate([LABELS, later])]

    def tracked(case):
        groups = items(objects_of(case, ObjectKind.DIAMETERS)[ObjectKind.DIAMETERS], "Measurement Group")
        return {group.ContentSequence[0].TextValue: group.ContentSequence[1].UID for group in groups}

    before = tracked(cases[0])
    assert not set(before.values()) & set(tracked(cases[1]).values())
    for case in cases:
        outline_visit(case.study, lambda case=case: case.mask.segmentation)
    write_patient(Patient(tuple(Visit(find_case(c.study).key, date(2024, 1 + n, 1)) for n, c in enumerate(cases))))
    refresh_summary(cases[0].study)
    now = tracked(cases[1])
    assert tracked(cases[0]) == before
    assert now["Lesion 2"] == before["Lesion 1"] != now["Lesion 1"]


def test_the_readers_lines_are_marked_and_may_cross_the_slices(tmp_path):
    case = case_of(tmp_path / "in")
    bv.compute_results(case.snapshot())
    lines = Diameters(19, (((27.0, 25.0), (39.0, 25.0)), ((33.0, 19.5), (33.0, 30.5))), bv.Plane.CORONAL)
    case.mask.edit_lesions(case.lesion_edits.noting(1, enhancing_lines=lines, name="Zoë\\s"))
    bv.write_dicom(bv.compute_results(case.snapshot()), tmp_path / "out")
    drawn, automatic = items(pydicom.dcmread(tmp_path / "out" / "diameters.dcm"), "Measurement Group")

    def answer(group, question):
        return items(group, question)[0].ConceptCodeSequence[0].CodeMeaning

    assert [answer(group, "Measurement Method") for group in (drawn, automatic)] == ["Manual", "Automated"]
    assert answer(drawn, "Measurable by RANO 2.0") == answer(drawn, "Target lesion") == "Yes"
    assert items(drawn, "Comment")[0].TextValue == "Zoë\\s, 12.0 × 11.0 mm, measurable, drawn by the reader"
    assert SHA256 in items(automatic, "Algorithm Parameters")[0].TextValue
    assert items(drawn, "Long Axis")[0].ContentSequence[0].GraphicData == [3.5, -8.5, 5.5, 15.5, -8.5, 5.5]
    assert dicom_errors(tmp_path / "out") == []
    assert len(groups_by_dcmqi(tmp_path / "out" / "diameters.dcm", tmp_path / "d.json")) == 2


@pytest.mark.parametrize(
    ("sequences", "segments", "measured", "structures"),
    [
        (["t1", "t1ce"], 3, ["Enhancing tumour", "Necrosis / non-enhancing"], ["Tumour core", "GTV"]),
        (["t2", "flair"], 1, ["Whole tumour"], []),
    ],
)
def test_what_the_scans_cannot_show_has_no_number_and_no_contour(tmp_path, sequences, segments, measured, structures):
    case = case_of(tmp_path / "in", protocol={name: PROTOCOL[name] for name in sequences})
    made = objects_of(case, ObjectKind.MEASUREMENTS, ObjectKind.RTSTRUCT)
    assert len(made[ObjectKind.SEGMENTATION].SegmentSequence) == segments
    named = [each.TextValue for each in items(made[ObjectKind.MEASUREMENTS], "Tracking Identifier")]
    assert named == measured + structures[:1]
    contoured = [each.ROIName for each in made[ObjectKind.RTSTRUCT].StructureSetROISequence]
    assert contoured == [name.replace("/", "or") for name in measured] + structures
    assert "these scans cannot" in made[ObjectKind.RTSTRUCT].StructureSetDescription


def test_a_lesion_between_thick_slices_is_named(tmp_path, capsys):
    shape = (48, 56, 20)
    write_study(tmp_path / "in", shape, centred_affine(shape, (1, 1, 5)), enhanced=True)
    labels = LABELS.copy()
    labels[10:20, 26:37, 18:22] = 4  # the slices' centres are at 17 and 22
    mask = save(tmp_path / "m.nii", labels)
    assert (
        main(
            [
                "analyze",
                *map(str, [tmp_path / "in", "--out", tmp_path / "out", "--mask", mask, "--labels", "brats2021"]),
            ]
        )
        == 0
    )
    sentence = "(0.4 mL) lies between the centres of the T1c's 5 mm slices"
    assert capsys.readouterr().out.count(sentence) == 1
    case = bv.Case(bv.load_study(tmp_path / "in"))
    case.use(by_model(labels))
    assert sentence in " ".join(bv.write_rtstruct(bv.compute_results(case.snapshot()), tmp_path / "r.dcm"))
    assert sentence in pydicom.dcmread(tmp_path / "r.dcm").StructureSetDescription


def test_the_colour_slices_lie_where_the_tumour_is_and_are_no_scans(tmp_path):
    affine = centred_affine(turn=Rotation.from_euler("xz", [12, 9], degrees=True).as_matrix())
    case = case_of(tmp_path / "in", make_patient(SHAPE, affine)[1], affine=affine)
    out = tmp_path / "in" / "out"
    out.mkdir()
    (out / "outline_099.dcm").write_text("of an earlier export")
    bv.write_dicom(bv.compute_results(case.snapshot()), out, slices=True, overwrite=True)
    images = [pydicom.dcmread(path) for path in sorted(out.glob("outline_*.dcm"))]
    assert [image.InstanceNumber for image in images] == list(range(1, len(images) + 1))
    assert len({image.SOPInstanceUID for image in images}) == len(images) > 14
    points = []
    for image in images:
        pixels = np.argwhere((image.pixel_array[: image.Columns] == (0x56, 0xB4, 0xE9)).all(axis=-1))[:, ::-1]
        geometry = (image.ImagePositionPatient, image.ImageOrientationPatient, image.PixelSpacing)
        points.extend(hd.spatial.PixelToReferenceTransformer(*geometry)(pixels))
    distances_mm = np.linalg.norm(points - LESION_RAS * [-1, -1, 1], axis=1)
    assert 6 < distances_mm.min() < distances_mm.max() < 7.8  # the oedema's radius is 7 mm
    assert images[0].ImageOrientationPatient[0] > 0.9  # the patient's left is on the right

    reopened = bv.load_study(tmp_path / "in")
    assert (reopened.fingerprint, reopened.warnings) == (case.study.fingerprint, case.study.warnings)


def test_dcmqi_reads_the_segmentation_and_both_reports(tmp_path):
    affine = centred_affine(turn=Rotation.from_euler("yz", [14, -9], degrees=True).as_matrix())
    labels, out = make_patient(SHAPE, affine)[1], tmp_path / "out"
    results = bv.compute_results(case_of(tmp_path / "in", labels, affine=affine, enhanced=False).snapshot())
    bv.write_dicom(results, out)
    segments = segments_by_dcmqi(out / "segmentation.dcm", tmp_path / "segments")
    groups = groups_by_dcmqi(out / "measurements.dcm", tmp_path / "m.json")
    for (name, image), group, label in zip(segments.items(), groups, (4, 1, 2), strict=True):
        assert dice_in_the_world(image, labels == label, affine) == 1
        assert group["TrackingIdentifier"] == name
        assert [float(each["value"]) for each in group["measurementItems"]] == [(labels == label).sum() / 1000]
    lesion = groups_by_dcmqi(out / "diameters.dcm", tmp_path / "d.json")[0]
    lengths_mm = tuple(float(each["value"]) for each in lesion["measurementItems"])
    assert lengths_mm == results.findings.lesions[0].diameters.lengths_mm


def test_the_upenn_study_as_dicom(real_data, tmp_path):
    results = bv.analyze(real_data / "raw" / "UPENN-GBM-00463_dicom.zip", tmp_path)
    assert_same_in_the_world(tmp_path, "segmentation_t1c.nii.gz")
    study, made = results.snapshot.study, tmp_path / "rtstruct.dcm"
    bv.write_rtstruct(results, made, margin_mm=15)
    for path in (tmp_path / "segmentation.dcm", made):
        reopened = bv.load_label_map(path, study)
        np.testing.assert_array_equal(reopened.labels.full(study.grid.shape), results.snapshot.labels)
    sides = items(pydicom.dcmread(tmp_path / "diameters.dcm"), "Laterality")
    assert sides[0].ConceptCodeSequence[0].CodeMeaning.lower() == results.findings.lesions[0].location.side
    assert dicom_errors(tmp_path) == []
