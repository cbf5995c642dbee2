"""The comparison PDF: the response at the latest visit, with matched pictures, the lesions and the course."""

import datetime
import math
from collections.abc import Callable
from io import BytesIO
from typing import Any

from PIL import Image

from brats_viewer import __version__
from brats_viewer.case.patient import Method
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.export.report.matched_pictures import matched_pictures
from brats_viewer.export.report.pictures import as_svg
from brats_viewer.export.report.style import ReportStyle
from brats_viewer.export.report.templates import typeset
from brats_viewer.response.chart import burden_curves
from brats_viewer.response.comparison import ComparedVisit, Comparison
from brats_viewer.response.overlay import CHANGE_COLOURS
from brats_viewer.text import response as text
from brats_viewer.text.results import RESEARCH_ONLY, SYNTHETIC

_CURVE_COLOURS = {Extent.ENHANCING: "#b36b00", Extent.FLAIR: "#1f6fa8"}


def comparison_pdf(comparison: Comparison, snapshot_of: Callable[[str], Snapshot], style: ReportStyle) -> bytes:
    """`snapshot_of` gives a visit's case by its key."""
    if style.deidentify:
        raise InputError("A comparison rests on the visits' dates, so it cannot be de-identified.")
    if stale := [str(each.visit.date) for each in comparison.visits if each.summary is None]:
        raise InputError(f"The visit of {stale[0]} has changed, and has to be measured again first.")
    latest, index = comparison.visits[-1], len(comparison.visits) - 1
    snapshot, method = snapshot_of(latest.visit.key), comparison.patient.criteria.method
    study, first = snapshot.study, comparison.visits[0].visit.date
    content = {
        "paper": {"a4": "a4", "letter": "us-letter"}[style.paper],
        "institution": style.institution,
        "logo": as_svg(style.logo, "png", Image.open(BytesIO(style.logo)).size) if style.logo else None,
        "created": f"Made {datetime.datetime.now().astimezone():%Y-%m-%d %H:%M %Z} by BraTS Viewer {__version__}",
        "notice": RESEARCH_ONLY,
        "no_conformance": text.NO_CONFORMANCE,
        "synthetic": SYNTHETIC if study.synthetic else None,
        "id": study.patient_id,
        "patient": [
            ("Patient", " ".join(snapshot.clinical.name.split()) or "not given"),
            ("Latest visit", str(latest.visit.date)),
            ("ID", study.patient_id),
            ("Visits", f"{len(comparison.visits)}, since {first}"),
        ],
        "alerts": [*(flag.text for flag in latest.flags), *comparison.warnings],
        "visits": [_visit(comparison, each) for each in comparison.visits],
        "picture_rows": matched_pictures(comparison, snapshot_of),
        "change_colours": list(CHANGE_COLOURS.items()),
        "lesions": [
            [row.title, text.EXTENT_TITLES[row.extent], row.role, *row[4:]]
            for row in text.lesion_rows(comparison, index)
        ],
        "changes_are_of": "volume" if method is Method.VOLUME else "product of diameters",
        "chart": _chart(comparison),
        "treatments": [(str(each.date), text.treatment_title(each)) for each in comparison.patient.treatments],
    }
    return typeset("comparison", content)[0]


def _visit(comparison: Comparison, compared: ComparedVisit) -> dict[str, Any]:
    condition = compared.visit.condition
    return {
        "date": str(compared.visit.date),
        "headline": text.headline(compared),
        "standing": text.standing(compared),
        "signed": compared.signed is not None,
        "baseline": text.baseline_text(comparison, compared),
        "reasons": compared.response.reasons if compared.response else [],
        "resection": text.resection_lines(compared.resection) if compared.resection else [],
        "flags": [flag.text for flag in compared.flags],
        "cells": [
            text.volume_text(compared, Extent.ENHANCING),
            text.volume_text(compared, Extent.FLAIR),
            text.burden_text(comparison, compared),
            text.steroids_text(condition),
            text.STATUS_TITLES[condition.status],
        ],
    }


def _chart(comparison: Comparison) -> dict[str, Any]:
    """Positions are shares of the chart's width and height. Treatments long before the first visit are left off."""
    curves, dates = burden_curves(comparison), [each.visit.date for each in comparison.visits]
    earliest = dates[0] - max(dates[-1] - dates[0], datetime.timedelta(90)) / 2
    treatments = [
        (number, each) for number, each in enumerate(comparison.patient.treatments, 1) if each.date >= earliest
    ]
    start, end = (pick([*dates, *(each.date for _, each in treatments)]) for pick in (min, max))
    highest = max((size for curve in curves for size in curve.sizes), default=0) or 1
    power = 10 ** math.floor(math.log10(highest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if 4 * power * factor >= highest)
    top = step * math.ceil(highest / step)

    def across(date: datetime.date) -> float:
        return 0.04 + 0.92 * (date - start).days / ((end - start).days or 1)

    labelled: list[datetime.date] = []
    for date in reversed(dates):
        if not labelled or across(labelled[-1]) - across(date) > 0.1:
            labelled.append(date)
    by_volume = comparison.patient.criteria.method is Method.VOLUME
    return {
        "title": "Volume of all lesions, mL" if by_volume else "Sum of the products of all lesions, mm²",
        "levels": [(f"{step * level:g}", step * level / top) for level in range(round(top / step) + 1)],
        "dates": [(str(date), across(date)) for date in labelled],
        "treatments": [(str(number), across(each.date)) for number, each in treatments],
        "curves": [
            {
                "title": text.EXTENT_TITLES[curve.extent],
                "colour": _CURVE_COLOURS[curve.extent],
                "points": [(across(date), size / top) for date, size in zip(curve.dates, curve.sizes, strict=True)],
            }
            for curve in curves
        ],
    }
