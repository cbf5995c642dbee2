"""The report's table of lesions, as the template takes it."""

from typing import Any

from brats_viewer.core.lesion_edits import Extent
from brats_viewer.features.lesions.findings import Findings, Lesion
from brats_viewer.features.lesions.rano import Form
from brats_viewer.text import lesions as lesion_text
from brats_viewer.text.findings import by_importance
from brats_viewer.text.words import capitalised

Cell = dict[str, Any]

_ROWS_ON_PAGE_ONE = 5
_FORMS = {Form.RING: "thick ring", Form.NODULE: "nodule in a rim", Form.THIN_RIM: "thin rim"}


def lesion_tables(findings: Findings) -> dict[str, Any]:
    """The rows of `findings` for page one, which has every target, and those for later."""
    first = by_importance(findings)[:_ROWS_ON_PAGE_ONE]
    return {
        "lesions": [_row(lesion) for lesion in findings.lesions if lesion in first],
        "other_lesions": [_row(lesion) for lesion in findings.lesions if lesion not in first],
        "targets": lesion_text.targets_sentence(findings),
        "specks": lesion_text.specks_sentence(findings),
    }


def _row(lesion: Lesion) -> list[Cell]:
    where = capitalised(lesion_text.place_phrase(lesion.location).removeprefix("in the ")) if lesion.location else ""
    status = _cell("Target", f"{lesion.product_mm2:.1f} mm²", leads=True) if lesion.target else _non_target(lesion)
    return [
        _cell(str(lesion.id), leads=True),
        _cell(lesion.name, where) if lesion.name else _cell(where or "Not located"),
        _size(lesion, Extent.ENHANCING),
        _size(lesion, Extent.FLAIR),
        _cell(capitalised(lesion_text.volume_text(lesion))),
        status,
    ]


def _non_target(lesion: Lesion) -> Cell:
    if lesion.leading is None and lesion.is_rim:
        return _cell("Not measurable (thin rim)")
    return _cell(capitalised(lesion_text.measurable_text(lesion.leading)), "not a target" * lesion.can_be_target)


def _size(lesion: Lesion, extent: Extent) -> Cell:
    size = lesion.size_of(extent)
    if extent is Extent.FLAIR and lesion.within:
        return _cell(f"Shared with lesion {lesion.within}")
    if size is None:
        is_known = extent is Extent.ENHANCING and lesion.outlined
        return _cell(lesion_text.diameters_text(lesion, extent) if is_known else "Not measured")
    place = f"{size.diameters.plane.title.lower()} {size.diameters.slice_index + 1}"
    return _cell(
        capitalised(lesion_text.diameters_text(lesion, extent)),
        ", ".join(filter(None, [place, _FORMS.get(size.form)])),
        lesion_text.BY_READER * size.by_reader,
        leads=extent is lesion.leading_extent,
    )


def _cell(text: str, *notes: str, leads: bool = False) -> Cell:
    return {"text": text, "notes": list(filter(None, notes)), "leads": leads}
