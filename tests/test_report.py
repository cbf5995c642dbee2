import gzip
import hashlib
import json
import re
from dataclasses import replace
from datetime import date

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from scipy import ndimage

import brats_viewer as bv
from brats_viewer.core.remarks import LONGEST_REMARK, KeyImage, Remarks
from brats_viewer.core.segmentation import Source
from brats_viewer.export.report import templates
from brats_viewer.export.report.pdf import report_pdf
from brats_viewer.export.report.style import ReportStyle, chosen_style, read_logo, save_style
from brats_viewer.render.relief import reliefs
from brats_viewer.text.findings import automatic_findings, findings_of, with_findings
from tests.cases import STROKE, outlined_case
from tests.patients import SEQUENCES, pdf_pages, read, save, write_patient

MARKUP = '#read("x") *b* _i_ <t> $x$ @r \\ -- // `c` ]'


@pytest.fixture
def case(patient):
    case = outlined_case(patient)
    case.clinical = bv.Clinical(age_years=61)
    return case


def results_of(case):
    return bv.compute_results(case.snapshot())


def pages_of(case, **style):
    return pdf_pages(report_pdf(results_of(case), ReportStyle(**style)))


def pictures_in(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        images = [each for page in document for each in page.get_objects() if isinstance(each, pypdfium2.PdfImage)]
        return [np.array(image.get_bitmap().to_pil().convert("RGB")).astype(int) for image in images]


def test_the_numbers_are_those_of_result_json(case, tmp_path):
    case.mask.apply(STROKE)
    bv.write_results(results_of(case), tmp_path)
    result, pages = json.loads((tmp_path / "result.json").read_text()), pdf_pages(tmp_path / "report.pdf")
    lesion, text = result["lesions"][0], " ".join(pages)
    volumes = [*result["volumes_ml"].values(), *result["mask"]["changes_ml"].values()]
    volumes += [each["volume_ml"] for each in result["lesions"]]
    printed = set(re.findall(r"(?<![<\d] )\b(\d+\.\d) mL", text))
    assert (
        {f"{ml:.1f}" for ml in result["volumes_ml"].values() if ml >= 0.1} <= printed <= {f"{v:.1f}" for v in volumes}
    )
    assert set(re.findall(r"[\d.]+ × [\d.]+ mm", text)) == {
        "{} × {} mm".format(*lesion[key]) for key in ("diameters_mm", "flair_diameters_mm")
    }
    assert f"Slice {lesion['axial_slice']}" in pages[0]
    assert result["findings"]["text"] in pages[0]
    voxels = gzip.decompress((tmp_path / "segmentation.nii.gz").read_bytes())[352:]
    assert result["mask"]["sha256"] == hashlib.sha256(voxels).hexdigest()
    assert result["mask"]["sha256"] in text.replace(" ", "")
    for number, page in enumerate(pages, 1):
        assert f"patient Research use only. Not a medical device. Page {number} of {len(pages)}" in page


def test_the_pictures_are_not_mirrored(case):
    """The lesion is on the patient's left, anterior and superior."""
    planes = pictures_in(report_pdf(results_of(case)))[:3]
    in_3d = [np.array(view.picture).astype(int) for view in reliefs(case.study, case.mask.labels, 200)]
    for picture, is_right in zip([*planes, *in_3d], [True, True, False] * 2, strict=True):
        row, column = np.argwhere(picture[..., 0] - picture[..., 2] > 70).mean(axis=0) / len(picture)
        assert (row < 0.47, column > 0.55 if is_right else column < 0.45) == (True, True)


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_page_one_stands_alone_with_much_text(case, paper, size):
    words = ("The lesion abuts the motor cortex. " * 99)[: LONGEST_REMARK - 4]
    case.remarks = with_findings(Remarks(comments=f"{words} END"), words, results_of(case))
    case.sign("A. Reader")
    pdf = report_pdf(results_of(case), ReportStyle(paper))
    assert all(
        part in pdf_pages(pdf)[0] for part in ("END", "Signed off by A. Reader", "Impression", "RANO 2.0 measurements")
    )
    assert b"<pdfaid:part>2</pdfaid:part>" in pdf
    with pypdfium2.PdfDocument(pdf) as document:
        assert document[0].get_size() == pytest.approx(size, abs=1)


def test_the_review_is_stated(case):
    assert "Not reviewed." in pages_of(case)[0]
    case.use(replace(case.mask.segmentation, source=Source.MODEL))
    assert "Automatic, not reviewed." in pages_of(case)[0]
    case.mask.apply(STROKE)
    assert "Edited by a reader, not signed off." in pages_of(case)[0]


def test_markup_stays_text_in_every_field(case):
    case.clinical = bv.Clinical(f"N{MARKUP}", diagnosis=f"D{MARKUP}")
    remarks = Remarks(
        f"C{MARKUP}\x07\ufeff", key_images=(KeyImage(2, 25, "T1c − T1", caption="K*b* #x"),), impression=f"M{MARKUP}"
    )
    case.remarks = with_findings(remarks, f"F{MARKUP}", results_of(case))
    case.sign(f"R{MARKUP}")
    text = " ".join(pages_of(case, institution=f"I{MARKUP}"))
    assert all(f"{field}{MARKUP}" in text for field in "NDCFRIM")
    assert "K*b* #x" in text


@pytest.mark.parametrize(("name", "font"), [("山田 太郎", "Noto Sans CJK"), ("राम", "Noto Sans Devanagari")])
def test_a_script_is_printed_or_its_font_is_named(case, monkeypatch, name, font):
    case.clinical = bv.Clinical(name)
    try:
        assert name in pages_of(case)[0]
    except bv.InputError as error:
        assert font in str(error)
    shipped = templates._fonts(False)
    monkeypatch.setattr(templates, "_fonts", templates.cache(lambda _: shipped))
    with pytest.raises(bv.InputError, match=font):
        pages_of(case)


def test_edited_findings_hold_only_for_their_mask(case):
    case.remarks = with_findings(case.remarks, "My 99.9 mL.", results_of(case))
    assert "My 99.9 mL." in pages_of(case)[0]
    case.mask.apply(STROKE)
    text = " ".join(pages_of(case))
    assert "99.9" not in text
    assert "changed after the reader edited" in text
    assert automatic_findings(results_of(case)) in text
    case.mask.undo()
    assert findings_of(results_of(case))[:3] == ("My 99.9 mL.", True, False)
    diameters = results_of(case).findings.lesions[0].diameters
    case.mask.edit_lesions(case.lesion_edits.noting(1, enhancing_lines=diameters.with_end_at(0, 0, (30, 17))))
    assert findings_of(results_of(case)).outdated


def test_the_deidentified_variant(tmp_path):
    case = outlined_case(write_patient(tmp_path / "Secret42"))
    face = case.study.brain.copy()
    face[:, 28:] = False  # all that is behind the middle stands for what is not brain
    study = replace(case.study, date="2024-03-05", brain=face, has_skull=True, preparation=("skull removed",))
    case = outlined_case(study.folder, bv.Case(study))
    case.clinical = bv.Clinical("Secret, Name", 93, diagnosis="Secret's tumour")
    remarks = Remarks("Secret", key_images=(KeyImage(2, 20, "T2", caption="Secret"),), impression="Secret")
    case.remarks = with_findings(remarks, "Secret", results_of(case))
    case.sign("Dr Secret")
    Image.new("RGB", (40, 20), "red").save(tmp_path / "logo.png")
    style = ReportStyle("a4", "Secret Hospital", read_logo(tmp_path / "logo.png"), deidentify=True)
    bv.write_results(results_of(case), tmp_path / "out", style=style)

    pdf = (tmp_path / "out" / "report.pdf").read_bytes()
    text = " ".join([*pdf_pages(pdf), (tmp_path / "out" / "result.json").read_text()])
    for telling in ("Secret", "case_", "2024-03", f"{date.today():%Y-%m}", "93 years", tmp_path.name):
        assert telling not in text
    assert "90 years or older" in text
    assert "Signed off by a reader" in text
    assert not re.search(rb"Secret|Date>|/(Creation|Mod)Date|1970-|stEvt:when>", pdf)
    named = pictures_in(report_pdf(results_of(case)))
    hidden = pictures_in(pdf)
    assert len(hidden) == len(named)
    for axial in (0, 3, 4):
        behind = np.s_[len(hidden[axial]) * 55 // 100 :]
        assert hidden[axial][behind].max() < 10 < np.percentile(named[axial][behind], 90)

    failed = outlined_case(study.folder, bv.Case(replace(study, preparation=())))
    assert not pictures_in(report_pdf(results_of(failed), style))


def test_a_small_head_is_not_taken_for_a_brain(patient):
    depth = ndimage.distance_transform_edt(read(patient / "case_t1.nii.gz") != 0)
    assert pictures_in(report_pdf(results_of(outlined_case(patient)), ReportStyle(deidentify=True)))
    for sequence in SEQUENCES:
        path = patient / f"case_{sequence}.nii.gz"
        save(path, np.where((depth > 8) & (depth < 11), 40, read(path)).astype(np.int16))
    assert not pictures_in(report_pdf(results_of(outlined_case(patient)), ReportStyle(deidentify=True)))


@pytest.mark.parametrize("age", [91.5, 117])
def test_a_great_age_is_not_quoted_by_the_survival_estimate(case, age):
    case.clinical = bv.Clinical(age_years=age)
    quoted = re.compile(rf"age (of )?{int(age)}")
    assert quoted.search(" ".join(pages_of(case)))
    assert not quoted.search(" ".join(pages_of(case, deidentify=True)))


def test_the_letterhead_is_a_setting(case, tmp_path):
    Image.new("RGB", (4000, 200), "red").save(tmp_path / "logo.jpg")
    save_style(ReportStyle("letter", "St Elsewhere", read_logo(tmp_path / "logo.jpg"), deidentify=True))
    (tmp_path / "logo.jpg").write_text("no picture")
    style = chosen_style(paper="a4")
    assert (style.paper, style.deidentify) == ("a4", False)
    pdf = report_pdf(results_of(case), style)
    assert "St Elsewhere" in pdf_pages(pdf)[0]
    assert pictures_in(pdf)[0][..., 0].min() > 240
    with pytest.raises(bv.InputError, match="not a PNG or JPEG"):
        chosen_style(logo=tmp_path / "logo.jpg")
