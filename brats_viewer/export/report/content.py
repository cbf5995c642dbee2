"""What the report says, as the template takes it."""

from datetime import datetime
from functools import cache
from importlib.metadata import version
from io import BytesIO
from typing import Any

from PIL import Image

from brats_viewer import __version__
from brats_viewer.case.results import Results
from brats_viewer.core.clinical import IDH_STATES, MGMT_STATES, RESECTIONS
from brats_viewer.core.labels import Region
from brats_viewer.core.lesion_edits import NO_LESION_EDITS, Regrouping
from brats_viewer.core.segmentation import Source
from brats_viewer.core.series_values import discs_of
from brats_viewer.export.anonymous import OLDEST_SHOWN_YEARS, WITHHELD
from brats_viewer.export.nifti import mask_checksum
from brats_viewer.export.report.lesion_table import lesion_tables
from brats_viewer.export.report.pictures import UNDIVIDED, Pictures, as_svg
from brats_viewer.export.report.style import ReportStyle
from brats_viewer.features.catalogue import INTENSITY_SCALE
from brats_viewer.features.paper_sets import ISLAM_50, SUTER_30, entry_of
from brats_viewer.render.slices import CHANGE_COLOURS
from brats_viewer.text import lesions as lesion_text
from brats_viewer.text import results as results_text
from brats_viewer.text import series_values as values_text
from brats_viewer.text import survival as survival_text
from brats_viewer.text.findings import (
    IMPRESSION_OUTDATED,
    OUTDATED,
    Paragraph,
    earlier_label,
    findings_of,
    is_impression_outdated,
)
from brats_viewer.text.technique import slices_text
from brats_viewer.text.words import listed, millilitres

_NOT_GIVEN = "not given"
_SURVIVAL_MODEL = "Survival model"
_NO_PICTURES = "The brain cannot be told surely from the skull, so the pictures are left out: they might show the face."
_PAPERS = {
    "Suter et al. 2018: the 30 selected features, by importance": SUTER_30,
    "Islam et al. 2018: the 50 selected features": ISLAM_50,
}


def report_content(results: Results, style: ReportStyle) -> dict[str, Any]:
    """What the template `report` takes, for `results` in that `style`."""
    study, pictures, findings = results.snapshot.study, Pictures(results), findings_of(results)
    named = not study.deidentified
    return {
        "paper": {"a4": "a4", "letter": "us-letter"}[style.paper],
        "institution": style.institution if named else "",
        "logo": as_svg(style.logo, "png", Image.open(BytesIO(style.logo)).size) if style.logo and named else None,
        "created": f"Made {datetime.now().astimezone():%Y-%m-%d %H:%M %Z}" if named else "De-identified",
        "dated": named,
        "notice": results_text.RESEARCH_ONLY,
        "synthetic": results_text.SYNTHETIC if study.synthetic else None,
        "id": study.patient_id if named else "De-identified patient",
        "patient": _patient(results),
        "status": results_text.segmentation_status(results),
        "signed": results.snapshot.sign_off is not None,
        "review": _review(results),
        "findings": findings._asdict(),
        "findings_origin": _findings_origin(results, findings),
        "earlier_label": findings.earlier_release and earlier_label(findings.earlier_release),
        "impression": results.snapshot.remarks.impression,
        "impression_caution": IMPRESSION_OUTDATED if is_impression_outdated(results.snapshot) else None,
        "no_impression": "None has been written." if named else "Left out, as is all of the reader’s text.",
        "comments": results.snapshot.remarks.comments,
        "alerts": [
            *results_text.warnings(results),
            *[OUTDATED] * findings.outdated,
            *[_NO_PICTURES] * (not pictures.allowed),
        ],
        "first_views": pictures.first_views(),
        "sequences": pictures.sequences(),
        "further_views": [*pictures.further_views(), *(pictures.in_3d() if results.snapshot.labels.any() else [])],
        "key_images": pictures.key_images(),
        "volumes": _volumes(results),
        "series_values": _series_values(results),
        **lesion_tables(results.findings),
        "survival": survival_text.report_content(results.survival),
        "papers": _papers(results) if style.appendix else [],
        "intensity_scale": INTENSITY_SCALE,
        "changes": _changes(results, pictures, findings),
        "technique": _technique(results),
        "provenance": _provenance(results),
    }


def without_survival(content: dict[str, Any]) -> dict[str, Any]:
    """`content` from `report_content`, as for a patient whose estimate is hidden."""
    provenance = [row for row in content["provenance"] if row[0] != _SURVIVAL_MODEL]
    return content | {"survival": content["survival"] | {"hidden": True}, "provenance": provenance}


def _patient(results: Results) -> list[tuple[str, str]]:
    study, clinical = results.snapshot.study, results.snapshot.clinical
    unnamed = WITHHELD if study.deidentified else _NOT_GIVEN
    age = "" if clinical.age_years is None else f"{clinical.age_years:g} years"
    if study.deidentified and clinical.age_years == OLDEST_SHOWN_YEARS:
        age += " or older"
    markers = {"IDH": IDH_STATES.get(clinical.idh or ""), "MGMT": MGMT_STATES.get(clinical.mgmt or "")}
    surgery = [RESECTIONS.get(clinical.resection or ""), "post-operative scan" if clinical.postoperative else ""]
    return [
        ("Patient", " ".join(clinical.name.split()) or unnamed),
        ("Study date", study.date or unnamed),
        ("ID", study.patient_id or unnamed),
        ("Accession number", study.accession or unnamed),
        ("Date of birth", study.birth_date or unnamed),
        ("Slice thickness", slices_text(study) + (", as supplied" if not study.has_skull else "")),
        ("Age, sex", ", ".join(filter(None, [age or "age not given", study.sex]))),
        ("Resection", "; ".join(filter(None, surgery)) or _NOT_GIVEN),
        ("Diagnosis", " ".join(clinical.diagnosis.split()) or _NOT_GIVEN),
        ("Markers", ", ".join(f"{name} {state.lower()}" for name, state in markers.items() if state) or _NOT_GIVEN),
    ]


def _review(results: Results) -> str:
    snapshot = results.snapshot
    if snapshot.sign_off:
        return (
            "Signed off by a reader." if snapshot.study.deidentified else results_text.review_status(snapshot.sign_off)
        )
    remarks = snapshot.remarks
    has_rulers = any(image.rulers for image in remarks.key_images)
    has_text = remarks.findings or remarks.impression or remarks.comments or discs_of(remarks.values)
    if results.corrections.total_ml or snapshot.lesion_edits != NO_LESION_EDITS or has_rulers or has_text:
        return "Edited by a reader, not signed off."
    return "Automatic, not reviewed." if snapshot.segmentation.source is Source.MODEL else "Not reviewed."


def _volumes(results: Results) -> list[dict[str, Any]]:
    """They are the pictures' legend too."""
    rows = results_text.volume_rows(results.volumes)
    colours = {row.title: row.compartment.colour for row in rows if row.compartment and row.volume_ml is not None}
    if results.volumes.enhancing_ml is None:
        colours[Region.WHOLE.title] = UNDIVIDED.colour
    return [{"title": row.title, "text": row.text, "colour": colours.get(row.title)} for row in rows]


def _series_values(results: Results) -> dict[str, Any] | None:
    """By series. A row has one cell after its name where the numbers are withheld."""
    by_series: dict[str, list[list[str]]] = {}
    for values in results.snapshot.remarks.values:
        is_current = values.is_current(results.snapshot.study, results.snapshot.labels)
        cells = values_text.cells(values.statistics) if is_current else [f"Withheld: {values_text.OUTDATED}."]
        by_series.setdefault(values_text.with_unit(values.series, values.unit), []).append([values.name, *cells])
    table = {"columns": values_text.COLUMNS, "series": list(by_series.items()), "method": values_text.METHOD}
    return table if by_series else None


def _findings_origin(results: Results, findings: Paragraph) -> str:
    if findings.by_reader:
        return "as edited by the reader"
    has_lines = any(lesion.by_reader for lesion in results.findings.lesions)
    return "generated from the outline" + " and the reader’s lines" * has_lines


def _technique(results: Results) -> list[str]:
    study, findings = results.snapshot.study, results.findings
    return [
        f"Scans: {results_text.preparation(study)}",
        "Slice thickness is from one slice to the next in the files, which may have been resampled before.",
        "Slice numbers count the 1 mm grid on which the tumour is outlined.",
        *[lesion_text.RANO_RULE] * bool(findings.lesions),
        *[lesion_text.BY_ATLAS] * bool(findings.location),
    ]


def _papers(results: Results) -> list[dict[str, Any]]:
    def row(name: str) -> tuple[str, str]:
        return entry_of(name).title, results_text.feature_text(results, name, with_unit=True)

    papers = {} if results_text.empty_finding(results) else _PAPERS
    return [{"title": title, "rows": list(map(row, names))} for title, names in papers.items()]


def _changes(results: Results, pictures: Pictures, findings: Paragraph) -> dict[str, Any]:
    corrections = results.corrections
    drawn = [str(lesion.id) for lesion in results.findings.lesions if lesion.by_reader]
    regrouped = results.snapshot.lesion_edits.regrouping != Regrouping()
    lines = [
        *[f"Outline: {results_text.segmentation_status(results)}"] * bool(corrections.total_ml),
        *["The reader split, merged or added lesions."] * regrouped,
        *[f"The reader drew diameters of lesion{'s' * (len(drawn) > 1)} {listed(drawn)}."] * bool(drawn),
        *["The reader chose the targets."] * results.findings.targets_by_reader,
        *["The findings paragraph is the reader's."] * findings.by_reader,
    ]
    return {
        "lines": lines,
        "pictures": pictures.corrections() if corrections.total_ml else [],
        "legend": [
            (CHANGE_COLOURS[how], f"{how.capitalize()} {millilitres(ml)}")
            for how, ml in corrections.by_kind_ml.items()
            if ml
        ],
    }


def _provenance(results: Results) -> list[tuple[str, str]]:
    study, segmentation = results.snapshot.study, results.snapshot.segmentation
    origin = {Source.MODEL: "Model", Source.FILE: "Label map"}.get(segmentation.source)
    return [
        ("Software", f"BraTS Viewer {__version__} ({_libraries()})"),
        *(
            [(origin, segmentation.name + (f", on {segmentation.device}" if segmentation.device else ""))]
            if origin
            else []
        ),
        *([("Model version", segmentation.model_version)] if segmentation.model_version else []),
        *([("Model SHA-256", segmentation.model_sha256)] if segmentation.model_sha256 else []),
        *([(_SURVIVAL_MODEL, name)] if (name := getattr(results.survival, "model", None)) else []),
        *((sequence.title, title) for sequence, title in study.series.items() if not study.deidentified),
        ("Mask SHA-256", mask_checksum(study, results.snapshot.labels)),
    ]


@cache
def _libraries() -> str:
    return ", ".join(f"{name} {version(name)}" for name in ("torch", "numpy", "scipy", "typst"))
