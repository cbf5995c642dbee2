"""The PDF report. The template gets its content as JSON, so text that a user typed is never read as markup."""

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from brats_viewer.case.results import Results
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.report.content import report_content, without_survival
from brats_viewer.export.report.pictures import Pictures
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle
from brats_viewer.export.report.templates import typeset

_PANE_PPI = 300
_DATES = rb"/(?:Creation|Mod)Date ?\(.*?\)|<(xmp:\w+Date|dc:date|xmpMM:History)>.*?</\1>"


def report_pdf(results: Results, style: ReportStyle = PLAIN_STYLE) -> bytes:
    results = deidentified(results) if style.deidentify else results
    pdf, _ = typeset("report", report_content(results, style))
    if results.snapshot.study.deidentified:
        # Typst insists on a date, which PDF/A does not. Blanks of the same length keep the file's offsets.
        return re.sub(_DATES, lambda found: b" " * len(found[0]), pdf)
    return pdf


class ArchivedReport(NamedTuple):
    """`digest` is of all that `pdf` says, but for when it was made."""

    pdf: bytes
    digest: str


def dicom_report_pdf(results: Results, style: ReportStyle) -> ArchivedReport:
    """The report for the archive, which says nothing of survival unless the user asked for that."""
    return _archived(_for_dicom(results, report_content(results, style)))


def both_report_pdfs(results: Results, style: ReportStyle) -> tuple[bytes, ArchivedReport]:
    """What `report_pdf` and `dicom_report_pdf` give, with the pictures drawn once."""
    content = report_content(results, style)
    if (archived := _for_dicom(results, content)) is content:
        report = _archived(content)
        return report.pdf, report
    with ThreadPoolExecutor(1) as thread:
        second = thread.submit(_archived, archived)
        return typeset("report", content)[0], second.result()


def _archived(content: dict[str, Any]) -> ArchivedReport:
    digest = hashlib.sha256(json.dumps(content | {"created": ""}).encode()).hexdigest()
    return ArchivedReport(typeset("report", content)[0], digest)


def _for_dicom(results: Results, content: dict[str, Any]) -> dict[str, Any]:
    choice = results.snapshot.survival_choice
    return content if choice.in_dicom or choice.hidden else without_survival(content)


def report_pages(results: Results, style: ReportStyle, ppi: float) -> list[bytes]:
    """As PNG."""
    return typeset("report", report_content(deidentified(results) if style.deidentify else results, style), ppi)[1]


def pane_png(results: Results, plane: str, sequence: str | None, slice_number: int | None) -> bytes:
    """One slice, or for the plane "3d" the tumour in the brain."""
    study = results.snapshot.study
    content = {"id": study.patient_id, "pictures": Pictures(results).pane(plane, sequence, slice_number)}
    return typeset("pane", content, _PANE_PPI)[1][0]
