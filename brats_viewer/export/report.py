"""The PDF report. The template gets its content as JSON, so text that a user typed is never read as markup."""

import base64
import json
import unicodedata
from datetime import datetime
from functools import cache
from typing import Any

import typst

from brats_viewer import __version__, wording
from brats_viewer.core.clinical import RESECTIONS
from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import Compartment
from brats_viewer.core.orientation import Plane
from brats_viewer.core.resources import RESOURCES
from brats_viewer.core.study import Sequence
from brats_viewer.features.catalogue import FIRST_ORDER, INTENSITY_SCALE, SHAPE
from brats_viewer.render.picture import picture_side_mm, slice_picture
from brats_viewer.render.slices import COLOURS, tumour_focus
from brats_viewer.results import Results
from brats_viewer.survival.wording import report_content


def report_pdf(results: Results) -> bytes:
    template = (RESOURCES / "report" / "report.typ").read_bytes()
    inputs = {"content": json.dumps(_content(results))}
    # The system's fonts are slow to list, so they are tried only for a script that the shipped font lacks.
    for system_fonts in (False, True):
        try:
            # PDF/A refuses a character that no font has, where plain PDF would leave a blank in a patient's name.
            return typst.compile(template, sys_inputs=inputs, font_paths=_fonts(system_fonts), pdf_standards="a-2b")
        except typst.TypstError as error:
            if "could not be displayed" not in (cause := error.message):
                raise
    raise InputError(
        f"The report needs a font that is not installed ({cause}). Install the Noto font for that script, "
        "for example: sudo apt-get install fonts-noto-core fonts-noto-cjk"
    )


@cache
def _fonts(system_fonts: bool) -> typst.Fonts:
    return typst.Fonts(system_fonts, include_embedded_fonts=False, font_paths=[RESOURCES / "fonts"])


def _pictures(results: Results) -> list[dict[str, str]]:
    study, labels = results.snapshot.study, results.snapshot.labels
    focus = tumour_focus(study, labels)
    shown = [
        sequence for sequence in (Sequence.T1C, Sequence.FLAIR, Sequence.T2, Sequence.T1) if sequence in study.scans
    ][:2]
    return [
        {
            "svg": _as_text(slice_picture(study, labels, sequence, plane, focus)),
            "title": f"{plane.title} {sequence.title}",
            **plane.letters._asdict(),
        }
        for sequence in shown
        for plane in Plane
    ]


def _as_text(jpeg: bytes) -> str:
    """Typst takes only text from memory, and a patient's pictures should not pass through temporary files."""
    image = f'<image width="1" height="1" href="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1">{image}</svg>'


def _content(results: Results) -> dict[str, Any]:
    study, clinical = results.snapshot.study, results.snapshot.clinical
    return {
        "software": f"BraTS Viewer {__version__}",
        "created": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        "notice": wording.RESEARCH_ONLY,
        "synthetic": wording.SYNTHETIC if study.synthetic else None,
        "id": _printable(study.patient_id),
        "patient": [
            ("Patient", _printable(clinical.name) or "not given"),
            ("ID", _printable(study.patient_id)),
            ("Age", "not given" if clinical.age_years is None else f"{clinical.age_years:g} years"),
            ("Sex", study.sex or "not given"),
            ("Study date", _printable(study.date) or "not given"),
            ("Diagnosis", _printable(clinical.diagnosis) or "not given"),
            ("Resection", RESECTIONS.get(clinical.resection or "", "not given")),
            ("Scans", ", ".join(s.title for s in study.scans) + ("; post-operative" if clinical.postoperative else "")),
        ],
        "status": _printable(wording.outline_status(results)),
        "preparation": wording.preparation(study),
        "review": _printable(wording.review_status(results.snapshot.sign_off)),
        "alerts": [text for text in (wording.empty_finding(results), *wording.warnings(results)) if text],
        "pictures": _pictures(results),
        "picture_side_mm": picture_side_mm(study),
        "volumes": [
            {"title": row.title, "text": row.text, "colour": row.compartment and COLOURS[row.compartment]}
            for row in wording.volume_rows(results.volumes)
        ],
        "survival": {
            k: _printable(v) if isinstance(v, str) else v for k, v in report_content(results.survival).items()
        },
        "measured": wording.empty_finding(results) is None,
        "compartments": [compartment.short_title for compartment in Compartment],
        "shape": [
            [wording.feature_title(feature), *wording.feature_texts(results, SHAPE, feature), feature.meaning]
            for feature in SHAPE.features
        ],
        "intensity_scale": INTENSITY_SCALE,
        "intensity": [
            {
                "title": family.title,
                "rows": [
                    [wording.feature_title(f), *wording.feature_texts(results, family, f)] for f in family.features
                ],
            }
            for family in FIRST_ORDER
            if family.sequence in study.scans
        ],
    }


def _printable(text: str) -> str:
    """Control characters, and bytes of a file name that are not text, have no glyph in any font."""
    return "".join(" " if unicodedata.category(character) in ("Cc", "Cs") else character for character in text).strip()
