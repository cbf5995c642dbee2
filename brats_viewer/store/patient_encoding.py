"""A patient's record and a visit's summary as plain JSON, and back. The keys are the stored format."""

from base64 import b64decode, b64encode
from dataclasses import asdict
from datetime import date
from typing import Any

from brats_viewer.case.patient import (
    Condition,
    Criteria,
    Matrix,
    Method,
    Mode,
    Patient,
    ResponseClass,
    Sighting,
    SignedResponse,
    Status,
    Treatment,
    TreatmentKind,
    Visit,
)
from brats_viewer.case.summary import LesionSummary, Measure, VisitSummary
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.segmentation import Source

Json = dict[str, Any]


def encode_patient(patient: Patient) -> Json:
    criteria = patient.criteria
    return {
        "id": patient.id,
        "visits": list(map(_encode_visit, patient.visits)),
        "treatments": [{"kind": each.kind, "date": str(each.date), "name": each.name} for each in patient.treatments],
        "method": criteria.method,
        "mode": criteria.mode,
        "baseline": criteria.baseline,
        "always_confirm": criteria.always_confirm,
        "matches": [{"lesion": lesion, "earlier": earlier} for lesion, earlier in patient.matches.items()],
    }


def decode_patient(stored: Json) -> Patient:
    mode = stored["mode"] and Mode(stored["mode"])
    return Patient(
        id=stored["id"],
        visits=tuple(map(_decode_visit, stored["visits"])),
        treatments=tuple(
            Treatment(TreatmentKind(each["kind"]), date.fromisoformat(each["date"]), each["name"])
            for each in stored["treatments"]
        ),
        criteria=Criteria(Method(stored["method"]), mode, stored["baseline"], stored["always_confirm"]),
        matches={
            Sighting(*each["lesion"]): each["earlier"] and Sighting(*each["earlier"]) for each in stored["matches"]
        },
    )


def _encode_visit(visit: Visit) -> Json:
    condition = visit.condition
    return {
        "case": visit.key,
        "date": str(visit.date),
        "to_patient": visit.to_patient,
        "likeness": visit.likeness,
        "steroids_mg": condition.steroids_mg,
        "status": condition.status,
        "leptomeningeal": condition.leptomeningeal,
        "progression_proved": condition.progression_proved,
        "signed": visit.signed and _encode_signed(visit.signed),
    }


def _decode_visit(stored: Json) -> Visit:
    status = stored["status"] and Status(stored["status"])
    return Visit(
        stored["case"],
        date.fromisoformat(stored["date"]),
        _decode_matrix(stored["to_patient"]),
        stored["likeness"],
        Condition(stored["steroids_mg"], status, stored["leptomeningeal"], stored["progression_proved"]),
        stored["signed"] and _decode_signed(stored["signed"]),
    )


def _encode_signed(signed: SignedResponse) -> Json:
    return {
        "class": signed.category,
        "preliminary": signed.preliminary,
        "reader": signed.reader,
        "time": signed.time,
        "comment": signed.comment,
        "proposed": signed.proposed,
        "reasons": signed.reasons,
        "numbers": dict(signed.numbers),
        "basis": signed.basis,
        "release": signed.release,
    }


def _decode_signed(stored: Json) -> SignedResponse:
    return SignedResponse(
        category=stored["class"] and ResponseClass(stored["class"]),
        preliminary=stored["preliminary"],
        reader=stored["reader"],
        time=stored["time"],
        comment=stored["comment"],
        proposed=stored["proposed"] and ResponseClass(stored["proposed"]),
        reasons=tuple(stored["reasons"]),
        numbers=dict(stored["numbers"]),
        basis=stored["basis"],
        release=stored["release"],
    )


def _decode_matrix(stored: list[list[float]]) -> Matrix:
    if list(map(len, stored)) != [4] * 4:
        raise ValueError("not a 4x4 matrix")
    return tuple(tuple(map(float, row)) for row in stored)


def encode_summary(summary: VisitSummary) -> Json:
    """By the names of its fields: only the release that wrote a summary reads it."""
    content: Json = asdict(summary) | {"suspected_cells": _encode_cells(summary.suspected_cells)}
    for stored, lesion in zip(content["lesions"], summary.lesions, strict=True):
        stored |= {"core_cells": _encode_cells(lesion.core_cells), "mass_cells": _encode_cells(lesion.mass_cells)}
        stored |= {"enhancing": _encode_measure(lesion.enhancing), "flair": _encode_measure(lesion.flair)}
    return content


def decode_summary(stored: Json) -> VisitSummary:
    decoded: Json = {
        "affine": _decode_matrix(stored["affine"]),
        "volumes": TumourVolumes(**stored["volumes"]),
        "lesions": tuple(map(_decode_lesion, stored["lesions"])),
        "sequences": tuple(stored["sequences"]),
        "thickness_mm": {Extent(extent): each for extent, each in stored["thickness_mm"].items()},
        "source": Source(stored["source"]),
        "suspected_cells": _decode_cells(stored["suspected_cells"]),
    }
    return VisitSummary(**stored | decoded)


def _decode_lesion(stored: Json) -> LesionSummary:
    decoded: Json = {"target_of": stored["target_of"] and Extent(stored["target_of"]), "focus": tuple(stored["focus"])}
    for name in ("enhancing", "flair"):
        decoded[name] = _decode_measure(stored[name])
    for name in ("core_cells", "mass_cells"):
        decoded[name] = _decode_cells(stored[name])
    return LesionSummary(**stored | decoded)


def _encode_measure(measure: Measure) -> Json:
    in_planes = {plane.name: _encode_measure(each) for plane, each in measure.in_planes.items()}
    return asdict(measure) | {"plane": measure.plane and measure.plane.name, "in_planes": in_planes}


def _decode_measure(stored: Json) -> Measure:
    decoded: Json = {
        "diameters_mm": tuple(stored["diameters_mm"]),
        "plane": stored["plane"] and Plane[stored["plane"]],
        "in_planes": {Plane[name]: _decode_measure(each) for name, each in stored["in_planes"].items()},
    }
    return Measure(**stored | decoded)


def _decode_cells(stored: Json) -> Packed:
    cells = Packed(tuple(slice(*side) for side in stored["box"]), b64decode(stored["data"]))
    cells.values()  # raises here if it is damaged
    return cells


def _encode_cells(cells: Packed) -> Json:
    return {"box": [[side.start, side.stop] for side in cells.box], "data": b64encode(cells.data).decode()}
