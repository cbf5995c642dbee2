"""What a radiologist needs of the report before signing it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pypdfium2
import pytest

import brats_viewer as bv
from brats_viewer.case.findings_basis import findings_basis
from brats_viewer.cli import main
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.remarks import KeyImage, Remarks
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.export.report.content import report_content
from brats_viewer.export.report.pdf import report_pdf
from brats_viewer.export.report.style import ReportStyle
from brats_viewer.export.tables import result_content
from brats_viewer.render.slices import with_edges
from brats_viewer.store.journal import Journal
from brats_viewer.text.findings import automatic_findings, findings_of, with_findings
from tests.cases import STROKE, outlined_case
from tests.patients import SHAPE, centred_affine, pdf_pages, write_patient
from tests.test_store import write_plain_patient


def results_of(case):
    return bv.compute_results(case.snapshot())


def pages_of(case):
    return pdf_pages(report_pdf(results_of(case)))


def case_with(patient, *blocks):
    """Each block is a label and where it lies."""
    labels = np.zeros(SHAPE, np.uint8)
    for label, box in blocks:
        labels[box] = label
    case = bv.Case(bv.load_study(patient))
    case.use(Segmentation(Source.MODEL, "net", Packed.of(labels)))
    return case


def test_page_one_is_the_radiologists_and_survival_follows_the_signature(patient):
    study = replace(bv.load_study(patient), birth_date="1960-02-29", accession="ACC77")
    case = outlined_case(patient, bv.Case(study))
    case.clinical, case.remarks = bv.Clinical(age_years=61), Remarks(impression="Likely a glioma.")
    case.sign("A. Reader")
    first, second, *_ = pages_of(case)
    assert all(text in first for text in ("Date of birth 1960-02-29", "Accession number ACC77", "FLAIR 1 mm"))
    assert first.index("Findings") < first.index("Impression Likely a glioma.") < first.index("Signed off by")
    assert "alive" not in first and "signature does not cover" in second
    assert result_content(results_of(case))["impression"] == "Likely a glioma."
    case.remarks = Remarks(impression="Likely a metastasis.")
    assert case.sign_off is None


def test_each_target_is_named_and_shown_in_its_own_plane_and_sequence(patient):
    case = case_with(patient, (4, np.s_[8:11, 12:34, 10:28]), (2, np.s_[24:40, 20:34, 14:20]))
    case.mask.edit_lesions(case.lesion_edits.noting(1, target=True))
    results = results_of(case)
    views = report_content(results, ReportStyle())["first_views"]
    assert [view["title"] for view in views[:2]] == ["Axial FLAIR", "Sagittal T1c"]
    for view, lesion in zip(views, results.findings.lesions, strict=False):
        pair = lesion.leading.diameters
        assert [mark["text"] for mark in view["marks"]] == [f"Lesion {lesion.id} (target): {pair.text}"]
        assert view["slice"] == f"Slice {pair.slice_index + 1}"
        assert pair.text in automatic_findings(results)


def test_a_readers_lines_are_marked_and_never_called_automatic(patient):
    case = case_with(patient, (2, np.s_[10:40, 15:40, 14:24]), (4, np.s_[20:25, 20:25, 16:21]))
    text = automatic_findings(results_of(case))
    assert "mostly non-enhancing mass" in text and "Oedema or infiltration" not in text
    lines = Diameters(18, (((10, 25), (40, 25)), ((25, 15), (25, 40))))
    case.mask.edit_lesions(case.lesion_edits.noting(1, enhancing_lines=lines))
    first = pages_of(case)[0]
    assert "30.0 × 25.0 mm (axial, drawn by the reader), but only 0.1 mL of it is outlined as enhancing" in first
    assert first.count("drawn by the reader") == 3, "in the findings, under the picture and in the table"
    assert "Automatic, not reviewed" not in first


def test_thick_slices_are_stated_and_warned_of(tmp_path):
    shape = (48, 56, 7)
    case = outlined_case(write_patient(tmp_path / "thick", shape, centred_affine(shape, (1, 1, 6.5))))
    results = results_of(case)
    first, *others = pdf_pages(report_pdf(results))
    assert "FLAIR 6.5 mm axial" in first and "limit the measurements" in first
    assert "No warnings" not in " ".join(others)
    assert any("Thick slices" in warning for warning in result_content(results)["warnings"])
    content = report_content(results, ReportStyle())
    noted = {view["title"] for view in content["first_views"] + content["further_views"] if view["reformatted"]}
    assert noted == {"Coronal T1c", "Sagittal T1c"}


@pytest.mark.parametrize(("key_images", "appendix"), [(0, True), (1, False), (4, False), (7, True)])
def test_no_page_is_nearly_empty(patient, key_images, appendix):
    case = outlined_case(patient)
    case.clinical = bv.Clinical(age_years=61)
    case.remarks = Remarks(key_images=tuple(KeyImage(2, 15 + n, "T2") for n in range(key_images)))
    with pypdfium2.PdfDocument(report_pdf(results_of(case), ReportStyle(appendix=appendix))) as document:
        for page in document:
            picture = np.array(page.render(scale=0.2).to_pil().convert("L"))
            above_footer = picture[: int(0.93 * len(picture))]
            assert np.flatnonzero(above_footer.min(axis=1) < 250).max() > len(picture) / 3


def test_the_appendix_can_be_left_out(patient, tmp_path):
    words = ["analyze", str(patient), "--mask", str(patient / "case_seg.nii.gz"), "--out"]
    for name, options, expected in (("with", [], True), ("without", ["--no-appendix"], False)):
        assert main([*words, str(tmp_path / name), *options]) == 0
        assert ("Suter et al." in " ".join(pdf_pages(tmp_path / name / "report.pdf"))) == expected


def test_findings_written_with_release_0_2_0_are_printed_as_such(tmp_path, home):
    shutil.copytree(Path(__file__).with_name("stored_formats") / "2", home / "cases")
    study = bv.load_study(write_plain_patient(tmp_path / "plain"))
    journal = Journal(study)
    journal.restore()
    journal.begin()  # which stores it in today's format
    journal.close()
    case = bv.stored_case(study)
    first, results = pages_of(case)[0], results_of(case)
    assert all(text in first for text in (automatic_findings(results), "release 0.2.0", "My findings.", "Signed off"))
    assert json.dumps(result_content(results)["findings"]).count("My findings.") == 1
    case.mask.apply(bv.brush(study.grid.shape, (3, 3, 3), (3, 3, 3), 1, bv.Compartment.ENHANCING))
    assert findings_of(results_of(case))[2:] == (True, None, None)
    case.mask.undo()
    case.remarks = with_findings(case.remarks, "My findings.", results_of(case))
    assert findings_of(results_of(case)) == ("My findings.", True, False, None, None)


def test_the_findings_basis_is_a_stored_format(patient):
    """Were it to change, every reader's stored findings would count as outdated."""
    case = case_with(patient, (4, np.s_[8:11, 12:34, 10:28]))
    lines = Diameters(18, (((10.0, 25.0), (40.0, 25.0)), ((25.0, 15.0), (25.0, 40.0))))
    case.mask.edit_lesions(case.lesion_edits.noting(1, enhancing_lines=lines))
    assert findings_basis(case.snapshot())[:16] == "92dd4a504203760b"
    case.mask.apply(STROKE)
    assert findings_basis(case.snapshot())[:16] != "92dd4a504203760b"


def test_necrosis_has_its_own_contour():
    labels = np.pad(np.pad(np.ones((5, 5), np.uint8), 3, constant_values=4), 2)
    row = with_edges(labels, 1)[7]
    assert (row != labels[7]).nonzero()[0].tolist() == [2, 5, 9, 12]
