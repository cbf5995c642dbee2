"""How a comparison of visits reads, in the panel, the report and the console."""

from typing import NamedTuple

from brats_viewer.case.patient import (
    Condition,
    Method,
    Mode,
    ResponseClass,
    Status,
    Treatment,
    TreatmentKind,
)
from brats_viewer.case.summary import Measure
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.response.burden import amount, change, percent, size_of
from brats_viewer.response.comparison import ComparedVisit, Comparison
from brats_viewer.response.resection import TITLES, Resection
from brats_viewer.response.tracking import Track, TrackedLesion
from brats_viewer.text.words import listed, lower_bound, millilitres

CLASS_TITLES = {
    ResponseClass.CR: "Complete response",
    ResponseClass.PR: "Partial response",
    ResponseClass.MR: "Minor response",
    ResponseClass.SD: "Stable disease",
    ResponseClass.PD: "Progressive disease",
    None: "Cannot be judged",
}
METHOD_TITLES = {Method.PRODUCTS: "Products of diameters", Method.VOLUME: "Volumes"}
MODE_TITLES = {
    Mode.ENHANCING: "Enhancing tumour",
    Mode.NON_ENHANCING: "Non-enhancing tumour",
    Mode.MIXED: "Mixed tumour",
}
EXTENT_TITLES = {Extent.ENHANCING: "Enhancing", Extent.FLAIR: "T2/FLAIR"}
STATUS_TITLES = {
    Status.BETTER: "Better",
    Status.STABLE: "Stable",
    Status.WORSE: "Clearly worse",
    Status.WORSE_OTHER_CAUSE: "Worse, of another cause",
    None: "Not entered",
}
TREATMENT_TITLES = {
    TreatmentKind.SURGERY: "Surgery",
    TreatmentKind.BIOPSY: "Biopsy",
    TreatmentKind.RADIOTHERAPY: "End of radiotherapy",
    TreatmentKind.DRUG: "Drug started",
}
NO_CONFORMANCE = (
    "The response is proposed by rules modelled on RANO 2.0, without a claim of conformance. The reader decides."
)
NOTHING = "–"


class LesionRow(NamedTuple):
    """One extent of a tracked lesion at one visit. The changes are by the patient's method, each against its own."""

    track: Track
    extent: Extent
    title: str
    role: str
    diameters: str
    volume: str
    from_baseline: str
    from_nadir: str
    from_last: str
    note: str


def class_title(category: ResponseClass | None, preliminary: bool) -> str:
    code = f" ({category})" if category else ""
    return f"{CLASS_TITLES[category]}{code}{', preliminary' if preliminary and category else ''}"


def headline(compared: ComparedVisit) -> str:
    """The reader's class while the signature holds, or else the proposal."""
    if signed := compared.signed:
        return class_title(signed.category, signed.preliminary)
    if response := compared.response:
        return class_title(response.category, response.preliminary)
    return "Baseline" if compared.baseline else "Before the baseline"


def standing(compared: ComparedVisit) -> str:
    """Whose word the `headline` is."""
    signed, response = compared.visit.signed, compared.response
    if signed is None:
        return "Proposed, not confirmed by a reader." if response else ""
    by = f" by {signed.reader}, {signed.time[:16].replace('T', ' ')}" if signed.reader else " by a reader"
    if compared.signed is None or response is None:
        then = class_title(signed.category, signed.preliminary)
        return f"Proposed anew. '{then}' was signed{by}, but the measurements or entries have changed since."
    changed = (
        f" The proposal was: {CLASS_TITLES[signed.proposed].lower()}." if signed.category != signed.proposed else ""
    )
    return f"Signed{by}.{changed} {signed.comment}".strip()


def baseline_text(comparison: Comparison, compared: ComparedVisit) -> str:
    """What the visit is judged against, and how."""
    if (baseline := compared.baseline) is None:
        return ""
    criteria, date = comparison.patient.criteria, comparison.visits[baseline.index].visit.date
    ids = sorted({each for targets in baseline.targets.values() for each in targets})
    targets = f"Target{'s' if len(ids) > 1 else ''}: lesion {listed(list(map(str, ids)))}." if ids else "No target."
    proposed = "" if criteria.mode else " (proposed)"
    how = f"{MODE_TITLES[baseline.mode]}{proposed}, by {METHOD_TITLES[criteria.method].lower()}"
    return f"Baseline: {date}, {baseline.why}. {how}. {targets}"


def treatment_title(treatment: Treatment) -> str:
    if treatment.kind is TreatmentKind.DRUG and treatment.name:
        return f"{treatment.name} started"
    return TREATMENT_TITLES[treatment.kind] + (f" ({treatment.name})" if treatment.name else "")


def steroids_text(condition: Condition) -> str:
    dose = condition.steroids_mg
    return "Not entered" if dose is None else f"{dose:g} mg" if dose else "None"


def volume_text(compared: ComparedVisit, extent: Extent) -> str:
    """Of all enhancing tumour, or of the whole tumour."""
    if compared.summary is None or not compared.summary.outlined:
        return NOTHING
    volumes = compared.summary.volumes
    volume_ml = volumes.enhancing_ml if extent is Extent.ENHANCING else volumes.whole_ml
    return NOTHING if volume_ml is None else lower_bound(millilitres(volume_ml), volumes.at_least)


def burden_text(comparison: Comparison, compared: ComparedVisit) -> str:
    """The targets' sums."""
    method, named = comparison.patient.criteria.method, len(compared.burdens) > 1
    sums = [
        f"{EXTENT_TITLES[extent] if named else ''} {amount(size, method)}".strip()
        for extent, size in compared.burdens.items()
        if size is not None
    ]
    return ", ".join(sums) or NOTHING


def resection_lines(resection: Resection) -> list[str]:
    category, other_ml = resection.category, resection.non_enhancing_ml
    others = "" if other_ml is None else f", non-enhancing {millilitres(other_ml)}"
    lines = [
        f"RANO resect class {category}: {TITLES[category]}." if category else "No RANO resect class is given.",
        f"Residual tumour: enhancing {millilitres(resection.enhancing_ml)}{others}.",
    ]
    if resection.removed is not None:
        lines.append(f"Extent of resection: {int(1000 * resection.removed) / 10:g}% of the enhancing tumour.")
    return [*lines, *resection.reasons]


def lesion_rows(comparison: Comparison, index: int) -> list[LesionRow]:
    """For the visit numbered `index`: each lesion that has been there since its baseline, in each extent followed."""
    compared = comparison.visits[index]
    if compared.summary is None:
        return []
    baseline, rows = compared.baseline, []
    start = baseline.index if baseline else index
    for extent in baseline.targets if baseline else Extent:
        for track in comparison.tracks if extent in compared.summary.thickness_mm else ():
            seen = [_measure_at(comparison, track, each, extent) for each in range(start, index + 1)]
            appearance = track.appearances[index]
            if appearance and any(each and each.is_present for each in [*seen, appearance.measure(extent)]):
                is_target = bool(baseline and track.id in baseline.targets[extent])
                sizes = _sizes(appearance.measure(extent), compared.summary.volumes.at_least)
                changes = _changes(seen, comparison.patient.criteria.method)
                title = f"{track.id} {track.name}".strip()
                is_new = len(seen) > 1 and seen[0] is not None and not seen[0].is_present
                role = "Target" if is_target else "New" if is_new else "Non-target"
                rows.append(LesionRow(track, extent, title, role, *sizes, *changes, _note(appearance, extent)))
    return sorted(rows, key=lambda row: row.role != "Target")


def _measure_at(comparison: Comparison, track: Track, index: int, extent: Extent) -> Measure | None:
    """None where the visit does not show its whole size."""
    summary, appearance = comparison.visits[index].summary, track.appearances[index]
    is_seen = summary and summary.outlined and extent in summary.thickness_mm and not summary.volumes.at_least
    return appearance.measure(extent) if appearance and is_seen else None


def _sizes(measure: Measure, at_least: bool) -> tuple[str, str]:
    if not measure.is_present:
        return NOTHING, NOTHING
    has_diameters = measure.product_mm2 and not measure.thin_rim
    diameters = lower_bound("{:.1f} × {:.1f} mm".format(*measure.diameters_mm), at_least) if has_diameters else NOTHING
    return diameters, lower_bound(millilitres(measure.volume_ml), at_least)


def _changes(seen: list[Measure | None], method: Method) -> tuple[str, str, str]:
    *earlier, now = (
        None if each is None or (each.thin_rim and method is Method.PRODUCTS) else size_of(each, method)
        for each in seen
    )

    def against(before: float | None) -> str:
        share = change(now, before)
        return percent(share) if share is not None else "from 0" if now and before == 0 else NOTHING

    if not earlier:
        return NOTHING, NOTHING, NOTHING
    nadir = min((each for each in earlier if each is not None), default=None)
    return against(earlier[0]), against(nadir), against(earlier[-1])


def _note(appearance: TrackedLesion, extent: Extent) -> str:
    measure = appearance.measure(extent)
    host = appearance.flair_merged_into if extent is Extent.FLAIR else appearance.merged_into
    notes, own_planes = [], {part.measure(extent).plane for part in appearance.parts} - {None}
    if not measure.is_present:
        notes.append(f"merged into {host}" if host else "gone")
    elif not measure.measurable:
        notes.append("thin rim" if measure.thin_rim else "not measurable")
    if measure.plane and own_planes - {measure.plane}:
        notes.append(f"{measure.plane.title.lower()}, to match the other visits")
    elif measure.plane and measure.plane is not Plane.AXIAL:
        notes.append(measure.plane.title.lower())
    if (count := sum(part.measure(extent).is_present for part in appearance.parts)) > 1:
        notes.append(f"split in {count}, summed; diameters of the largest")
    if appearance.by_reader:
        notes.append("matched by the reader")
    return "; ".join(notes)


def console_summary(comparison: Comparison) -> list[str]:
    lines = []
    for compared in comparison.visits:
        lines.append(f"{compared.visit.date}  {headline(compared)}")
        details = [standing(compared), *compared.response.reasons] if compared.response else []
        details = details or [baseline_text(comparison, compared)]
        details += resection_lines(compared.resection) if compared.resection else []
        lines += [f"    {each}" for each in [*details, *(f"Caution: {flag.text}" for flag in compared.flags)] if each]
    return [*lines, *(f"Warning: {each}" for each in comparison.warnings), NO_CONFORMANCE]
