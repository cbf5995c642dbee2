"""The PDF report. The template gets its content as JSON, so text that a user typed is never read as markup."""

import re

from brats_viewer.case.results import Results
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.report.content import report_content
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


def report_pages(results: Results, style: ReportStyle, ppi: float) -> list[bytes]:
    """As PNG."""
    return typeset("report", report_content(deidentified(results) if style.deidentify else results, style), ppi)[1]


def pane_png(results: Results, plane: str, sequence: str | None, slice_number: int | None) -> bytes:
    """One slice, or for the plane "3d" the tumour in the brain."""
    study = results.snapshot.study
    content = {"id": study.patient_id, "pictures": Pictures(results).pane(plane, sequence, slice_number)}
    return typeset("pane", content, _PANE_PPI)[1][0]
