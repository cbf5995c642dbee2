"""A comparison of visits for other programs to read, and the folder that `compare` writes."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from brats_viewer import __version__
from brats_viewer.case.patient import Method
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.labels import Compartment
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.export.report.comparison import comparison_pdf
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle
from brats_viewer.response.comparison import ComparedVisit, Comparison
from brats_viewer.response.tracking import Track, TrackedLesion
from brats_viewer.text import response as response_text
from brats_viewer.text.results import RESEARCH_ONLY

FORMAT_VERSION = 1
COMPARISON_PDF, COMPARISON_JSON = COMPARISON_NAMES = ("comparison.pdf", "comparison.json")

Json = dict[str, Any]


def comparison_files(
    comparison: Comparison,
    snapshot_of: Callable[[str], Snapshot],
    style: ReportStyle = PLAIN_STYLE,
) -> dict[str, bytes]:
    """By name. `snapshot_of` gives a visit's case by its key, and is asked only for the few that are pictured."""
    latest = snapshot_of(comparison.patient.keys[-1])
    content = {
        "format_version": FORMAT_VERSION,
        "software": f"BraTS Viewer {__version__}",
        "notice": f"{RESEARCH_ONLY} {response_text.NO_CONFORMANCE}",
        "synthetic": latest.study.synthetic,
        "patient": {"id": latest.study.patient_id, "name": latest.clinical.name},
        **comparison_content(comparison),
        "warnings": comparison.warnings,
    }
    return {
        COMPARISON_PDF: comparison_pdf(comparison, snapshot_of, style),
        COMPARISON_JSON: (json.dumps(content, indent=2) + "\n").encode(),
    }


def comparison_content(comparison: Comparison) -> Json:
    patient = comparison.patient
    return {
        "criteria": patient.criteria.method,
        "always_confirm": patient.criteria.always_confirm,
        "treatments": [{"kind": each.kind, "date": str(each.date), "name": each.name} for each in patient.treatments],
        "visits": [_visit(comparison, compared) for compared in comparison.visits],
        "lesions": [_lesion(comparison, track) for track in comparison.tracks],
    }


def _visit(comparison: Comparison, compared: ComparedVisit) -> Json:
    visit, summary, baseline, resection = compared.visit, compared.summary, compared.baseline, compared.resection
    volumes = summary.volumes if summary and summary.outlined else None
    return {
        "date": str(visit.date),
        "volumes_ml": volumes
        and {
            "whole": volumes.whole_ml,
            "core": volumes.core_ml,
            **{part.region.key: volumes.of(part) for part in Compartment},
        },
        "volumes_are_lower_bounds": bool(volumes and volumes.at_least),
        "to_first": comparison.patient.transform(visit.key, comparison.patient.keys[0]).round(9).tolist(),
        "likeness": visit.likeness,
        "mask": summary and {"source": summary.source, "model_sha256": summary.model_sha256},
        **asdict(visit.condition),
        "baseline": baseline
        and {
            "date": str(comparison.visits[baseline.index].visit.date),
            "why": baseline.why,
            "mode": baseline.mode,
            "targets": {extent: sorted(ids) for extent, ids in baseline.targets.items()},
        },
        "response": _response(comparison, compared),
        "resection": resection
        and {
            "class": resection.category,
            "residual_enhancing_ml": resection.enhancing_ml,
            "residual_non_enhancing_ml": resection.non_enhancing_ml,
            "removed_share": resection.removed,
            "reasons": resection.reasons,
        },
        "flags": [flag._asdict() for flag in compared.flags],
    }


def _response(comparison: Comparison, compared: ComparedVisit) -> Json | None:
    """`class` is the reader's while the signature holds."""
    response, signed = compared.response, compared.visit.signed
    if response is None:
        return None
    decided = compared.signed or response
    unit = "ml" if comparison.patient.criteria.method is Method.VOLUME else "mm2"
    return {
        "class": decided.category,
        "preliminary": decided.preliminary,
        "reasons": response.reasons,
        "proposed_class": response.category,
        "progression_date": str(response.progression_date or "") or None
        if decided.category == response.category
        else None,
        "burdens": {
            extent: {
                f"now_{unit}": burden.now,
                f"baseline_{unit}": burden.baseline,
                f"nadir_{unit}": burden.nadir,
                "from_baseline": burden.from_baseline,
                "from_nadir": burden.from_nadir,
            }
            for extent, burden in response.burdens.items()
        },
        "signed": signed
        and {
            "holds": compared.signed is not None,
            "class": signed.category,
            "preliminary": signed.preliminary,
            "reader": signed.reader,
            "time": signed.time,
            "comment": signed.comment,
            "numbers": dict(signed.numbers),
            "release": signed.release,
        },
    }


def _lesion(comparison: Comparison, track: Track) -> Json:
    """Each list has an entry for every visit, which is null where the visit does not show that."""

    def listed(read: Callable[[TrackedLesion], object], extent: Extent | None = None) -> list[object]:
        shown = (each.summary for each in comparison.visits)
        return [
            read(appearance) if appearance and it and it.outlined and extent in (None, *it.thickness_mm) else None
            for appearance, it in zip(track.appearances, shown, strict=True)
        ]

    def diameters(appearance: TrackedLesion, extent: Extent) -> tuple[float, float] | None:
        measure = appearance.measure(extent)
        return measure.diameters_mm if measure.product_mm2 and not measure.thin_rim else None

    return {
        "id": track.id,
        "name": track.name,
        "enhancing_ml": listed(lambda each: each.enhancing.volume_ml, Extent.ENHANCING),
        "diameters_mm": listed(lambda each: diameters(each, Extent.ENHANCING), Extent.ENHANCING),
        "plane": listed(lambda each: each.enhancing.plane and each.enhancing.plane.title.lower(), Extent.ENHANCING),
        "measurable": listed(lambda each: each.enhancing.measurable, Extent.ENHANCING),
        "flair_ml": listed(lambda each: each.flair.volume_ml, Extent.FLAIR),
        "flair_diameters_mm": listed(lambda each: diameters(each, Extent.FLAIR), Extent.FLAIR),
        "new": listed(lambda each: each.is_new),
        "merged_into": listed(lambda each: each.merged_into),
        "ids_in_visit": listed(lambda each: [part.id for part in each.parts]),
    }
