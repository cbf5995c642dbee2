"""The reader's lesion edits, and lesions' footprints, as plain JSON and back. The keys are the stored format."""

from typing import Any

from brats_viewer.core.geometry.diameters import Diameters, Line
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.lesion_edits import Extent, Footprint, LesionCut, LesionEdits, LesionNote, Regrouping

Json = dict[str, Any]


def encode_lesion_edits(edits: LesionEdits) -> Json:
    return {
        "changes": list(map(_encode_change, edits.regrouping.changes)),
        "added": list(map(encode_footprint, edits.regrouping.added)),
        "notes": list(map(_encode_note, edits.notes)),
        "loose_lines": list(map(encode_lines, edits.loose_lines)),
    }


def decode_lesion_edits(stored: Json) -> LesionEdits:
    changes, added = tuple(map(_decode_change, stored["changes"])), tuple(map(decode_footprint, stored["added"]))
    notes, loose_lines = tuple(map(_decode_note, stored["notes"])), tuple(map(decode_lines, stored["loose_lines"]))
    return LesionEdits(Regrouping(changes, added), notes, loose_lines)


def encode_footprint(footprint: Footprint) -> Json:
    return {"id": footprint.id, "samples": footprint.samples, "size": footprint.size}


def decode_footprint(stored: Json) -> Footprint:
    return Footprint(
        int(stored["id"]), tuple((int(x), int(y), int(z)) for x, y, z in stored["samples"]), stored["size"]
    )


def encode_lines(lines: Diameters) -> Json:
    return {"plane": lines.plane.axis, "slice_index": lines.slice_index, "lines": lines.lines}


def decode_lines(stored: Json) -> Diameters:
    first, second = map(_decode_line, stored["lines"])
    return Diameters(stored["slice_index"], (first, second), Plane(stored["plane"]))


def _decode_line(stored: list[list[float]]) -> Line:
    (x0, y0), (x1, y1) = stored
    return (x0, y0), (x1, y1)


def _encode_change(change: LesionCut | tuple[Footprint, Footprint]) -> Json:
    if not isinstance(change, LesionCut):
        return {"merge": list(map(encode_footprint, change))}
    place = {"plane": change.plane.axis, "slice_index": change.slice_index, "line": change.line}
    return {"cut": place | {"extent": change.extent.value}}


def _decode_change(stored: Json) -> LesionCut | tuple[Footprint, Footprint]:
    if cut := stored.get("cut"):
        return LesionCut(Plane(cut["plane"]), cut["slice_index"], _decode_line(cut["line"]), Extent(cut["extent"]))
    first, second = map(decode_footprint, stored["merge"])
    return first, second


def _encode_note(note: LesionNote) -> Json:
    return {
        "id": note.id,
        "name": note.name,
        "target": note.target,
        "enhancing_lines": note.enhancing_lines and encode_lines(note.enhancing_lines),
        "flair_lines": note.flair_lines and encode_lines(note.flair_lines),
    }


def _decode_note(stored: Json) -> LesionNote:
    return LesionNote(
        id=stored["id"],
        name=stored["name"],
        target=stored["target"],
        enhancing_lines=stored["enhancing_lines"] and decode_lines(stored["enhancing_lines"]),
        flair_lines=stored["flair_lines"] and decode_lines(stored["flair_lines"]),
    )
