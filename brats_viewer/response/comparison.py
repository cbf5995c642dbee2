"""A patient's visits compared: the lesions' tracks, and at each visit the response, the resection and the cautions."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from brats_viewer import __version__
from brats_viewer.case.patient import Method, Mode, Patient, ResponseClass, SignedResponse, TreatmentKind, Visit
from brats_viewer.case.summary import ABSENT, Measure, VisitSummary
from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.errors import InputError
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.remarks import LONGEST_REMARK
from brats_viewer.features.lesions.findings import MOST_TARGETS
from brats_viewer.response.baselines import awaits_baseline, choose_baselines, first_after, last_before_drugs
from brats_viewer.response.burden import Course, is_measurable, size_of, total
from brats_viewer.response.flags import (
    Flag,
    flags_between,
    may_be_operated_between,
    obstacle_to,
    seems_operated_between,
)
from brats_viewer.response.resection import EARLY_DAYS, Resection, assess_resection
from brats_viewer.response.rules import RESPONSES, History, Response, TimePoint, assess, extents_of
from brats_viewer.response.tracking import Track, TrackedLesion, track_lesions

_MOST_MIXED_TARGETS = 2
_AWAITS_BASELINE = (
    "This is the first MRI after radiotherapy, which RANO 2.0 takes as the baseline for later visits. "
    "Until there is one, it is compared with the scan before radiotherapy."
)


@dataclass(frozen=True)
class Baseline:
    """The visit numbered `index`, `why` it is the baseline, and the ids of the tracks that are its targets."""

    index: int
    why: str
    mode: Mode
    targets: Mapping[Extent, frozenset[int]]


@dataclass(frozen=True)
class ComparedVisit:
    """`summary` is None while the visit has to be measured again, and `response` is None at a baseline.

    `baseline` is the one that it is judged against, or that it is; None before the baseline that the reader chose.
    `burdens` are the targets' sums. `basis` changes with anything that the proposal rests on, up to this visit.
    """

    visit: Visit
    summary: VisitSummary | None
    baseline: Baseline | None
    response: Response | None
    burdens: Mapping[Extent, float | None]
    resection: Resection | None
    flags: tuple[Flag, ...]
    basis: str

    @property
    def signed(self) -> SignedResponse | None:
        """The reader's response, unless what it rested on has changed. `visit.signed` has it either way."""
        signed = self.visit.signed
        return signed if signed and self.response and signed.basis == self.basis else None


@dataclass(frozen=True)
class Comparison:
    """`warnings` are about the scans and outlines, from whoever opened them."""

    patient: Patient
    visits: tuple[ComparedVisit, ...]
    tracks: tuple[Track, ...]
    warnings: tuple[str, ...] = ()

    def at(self, key: str) -> ComparedVisit:
        return self.visits[self.patient.keys.index(key)]

    def track_of(self, key: str, lesion_id: int) -> Track | None:
        """Of the lesion that has `lesion_id` in the case `key`."""
        index = self.patient.keys.index(key)
        for track in self.tracks:
            appearance = track.appearances[index]
            if appearance and any(part.id == lesion_id for part in appearance.parts):
                return track
        return None

    def signature(
        self, key: str, reader: str, category: ResponseClass | None, preliminary: bool, comment: str = ""
    ) -> SignedResponse:
        """For the `signed` of the visit `key`: the `reader`'s `category`, with the numbers as they are now.

        A class other than the proposed one needs a `comment`.
        """
        compared, reader, comment = self.at(key), reader.strip(), comment.strip()
        response = compared.response
        if response is None or any(each.summary is None for each in self.visits[: self.patient.keys.index(key) + 1]):
            raise InputError("There is no response to sign: this is a baseline, or a visit has yet to be measured.")
        if not 0 < len(reader) <= LONGEST_TEXT:
            raise InputError(f"A signature needs the reader's name, of at most {LONGEST_TEXT} characters.")
        if len(comment) > LONGEST_REMARK:
            raise InputError(f"A comment can have at most {LONGEST_REMARK} characters.")
        if category != response.category and not comment:
            raise InputError("Say in a comment why the response differs from the proposed one.")
        unit = "ml" if self.patient.criteria.method is Method.VOLUME else "mm2"
        numbers = {
            f"{extent}_{name}_{unit}": getattr(burden, name)
            for extent, burden in response.burdens.items()
            for name in ("now", "baseline", "nadir")
        }
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        proposal = (response.category, response.reasons, numbers, compared.basis)
        return SignedResponse(category, preliminary, reader, now, comment, *proposal, __version__)


class _Judged(NamedTuple):
    baseline: Baseline | None = None
    response: Response | None = None
    burdens: Mapping[Extent, float | None] = {}


def compare_visits(patient: Patient, summaries: Mapping[str, VisitSummary | None]) -> Comparison:
    """`summaries` are by the visits' keys. Without a visit's, no later response is proposed. It reads no scans."""
    ordered = [summaries.get(key) for key in patient.keys]
    tracks = track_lesions(patient, ordered)
    visits = []
    for index, judged in enumerate(_judge_all(patient, ordered, tracks)):
        earlier = range(judged.baseline.index, index) if judged.baseline else ()
        others = {patient.visits[each].date: ordered[each] for each in earlier}
        flags = flags_between(patient.visits[index], ordered[index], others)
        resection, basis = _resection(patient, ordered, index), _basis(patient, tracks, index, judged.baseline)
        visits.append(ComparedVisit(patient.visits[index], ordered[index], *judged, resection, flags, basis))
    return Comparison(patient, tuple(visits), tuple(tracks))


def _judge_all(patient: Patient, summaries: Sequence[VisitSummary | None], tracks: list[Track]) -> list[_Judged]:
    dates, criteria = [visit.date for visit in patient.visits], patient.criteria
    chosen = patient.keys.index(criteria.baseline) if criteria.baseline in patient.keys else None
    starts = choose_baselines(dates, _postoperative(summaries), patient.treatments, chosen)
    before_drugs = last_before_drugs(dates, patient.treatments) if chosen is None else []
    judged = [_Judged()] * len(dates)
    while starts:
        start = min(starts)
        baseline = _baseline(start, starts.pop(start), patient, summaries, tracks)
        last = min(starts, default=len(dates)) - 1
        history = _history(patient, summaries, tracks, baseline)
        responses = assess(history, start, last, baseline.mode, baseline.targets)
        recurrences = [each for each in before_drugs if start < each < last and responses[each].progression_date]
        if recurrences:
            last = recurrences[0]
            starts[last] = "the last MRI before the treatment of the recurrence"
        for index in range(start, last + 1):
            if judged[index].response:  # a recurrence keeps its own response
                continue
            burdens = {
                extent: None
                if history.points[index].obstacle
                else total(history.courses[extent], ids, index, criteria.method)
                for extent, ids in baseline.targets.items()
                if ids
            }
            response = responses.get(index)
            judged[index] = _Judged(baseline, response and _qualified(response, index, patient, summaries), burdens)
    return judged


def _qualified(response: Response, index: int, patient: Patient, summaries: Sequence[VisitSummary | None]) -> Response:
    """With what the rules cannot know."""
    span = range(response.baseline, index + 1)
    if unmeasured := [str(patient.visits[each].date) for each in span if summaries[each] is None]:
        reason = f"The visit of {unmeasured[0]} has to be measured again before a response can be proposed."
        return Response(None, False, (reason,), response.baseline, response.mode)
    if response.category in RESPONSES and may_be_operated_between(summaries[response.baseline], summaries[index]):
        return replace(response, category=None, preliminary=False, hindsight=()).saying(
            "There seems to have been an operation since the baseline, and tumour that was removed is no response. "
            "Enter the operation."
        )
    dates = [visit.date for visit in patient.visits]
    if index == len(dates) - 1 and patient.criteria.baseline is None and awaits_baseline(dates, patient.treatments):
        return response.saying(_AWAITS_BASELINE)
    return response


def _postoperative(summaries: Sequence[VisitSummary | None]) -> list[bool]:
    return [bool(summary and summary.postoperative) for summary in summaries]


def _baseline(
    index: int, why: str, patient: Patient, summaries: Sequence[VisitSummary | None], tracks: list[Track]
) -> Baseline:
    seen = {track.id: appearance for track in tracks if (appearance := track.appearances[index])}
    mode = patient.criteria.mode or _proposed_mode([each for each in summaries[: index + 1] if each])
    most = _MOST_MIXED_TARGETS if mode is Mode.MIXED else MOST_TARGETS
    targets = {extent: _targets(seen, extent, patient.criteria.method, most) for extent in extents_of(mode)}
    return Baseline(index, why, mode, targets)


def _proposed_mode(summaries: list[VisitSummary]) -> Mode:
    """From the visits up to the baseline. T2/FLAIR change that is left of an enhancing tumour is not followed."""
    at_baseline = {lesion.target_of for summary in summaries[-1:] for lesion in summary.lesions}
    if Extent.FLAIR not in at_baseline or any(summary.glioblastoma for summary in summaries):
        return Mode.ENHANCING
    if Extent.ENHANCING in at_baseline:
        return Mode.MIXED
    has_enhanced = any(lesion.enhancing.measurable for summary in summaries for lesion in summary.lesions)
    return Mode.ENHANCING if has_enhanced else Mode.NON_ENHANCING


def _targets(seen: Mapping[int, TrackedLesion], extent: Extent, method: Method, most: int) -> frozenset[int]:
    """Those of the baseline's own case. A tumour that is followed by its enhancement there has none for T2/FLAIR."""
    measurable = [track for track, each in seen.items() if is_measurable(each.measure(extent), method)]
    chosen = [track for track in measurable if any(part.target_of is extent for part in seen[track].parts)]
    if extent is Extent.FLAIR:
        chosen = chosen or measurable
    return frozenset(sorted(chosen, key=lambda track: -size_of(seen[track].measure(extent), method))[:most])


def _history(
    patient: Patient, summaries: Sequence[VisitSummary | None], tracks: list[Track], baseline: Baseline
) -> History:
    points = [
        TimePoint(visit.date, visit.condition, obstacle_to(summary, baseline.targets))
        for visit, summary in zip(patient.visits, summaries, strict=True)
    ]
    courses = {extent: _courses(tracks, extent, targets) for extent, targets in baseline.targets.items()}
    return History(points, courses, patient.treatments, patient.criteria)


def _courses(tracks: list[Track], extent: Extent, targets: frozenset[int]) -> list[Course]:
    """A target that has merged into a lesion that is none takes that lesion over, or it would seem to be gone."""
    measures: dict[int, list[Measure]] = {
        track.id: [each.measure(extent) if each else ABSENT for each in track.appearances] for track in tracks
    }
    for track in tracks:
        for index, each in enumerate(track.appearances if track.id in targets else ()):
            host = each and (each.flair_merged_into if extent is Extent.FLAIR else each.merged_into)
            if host and host not in targets:
                measures[track.id][index], measures[host][index] = measures[host][index], ABSENT
    return [Course(track.id, measures[track.id], track.suspected_at) for track in tracks]


def _resection(patient: Patient, summaries: Sequence[VisitSummary | None], index: int) -> Resection | None:
    after, before = summaries[index], summaries[index - 1] if index else None
    if after is None or not after.outlined:
        return None
    volumes_before = before.volumes if before and before.outlined else None
    dates = [visit.date for visit in patient.visits]
    for treatment in reversed(patient.treatments):
        is_operation = treatment.kind in (TreatmentKind.SURGERY, TreatmentKind.BIOPSY)
        if is_operation and first_after(treatment, dates, _postoperative(summaries)) == index:
            days, is_biopsy = (dates[index] - treatment.date).days, treatment.kind is TreatmentKind.BIOPSY
            return assess_resection(after.volumes, volumes_before, days, is_biopsy) if days <= EARLY_DAYS else None
    if seems_operated_between(before, after) and (dates[index] - dates[index - 1]).days <= EARLY_DAYS:
        return assess_resection(after.volumes, volumes_before, None)
    return None


def _basis(patient: Patient, tracks: list[Track], index: int, baseline: Baseline | None) -> str:
    """Of plain values only, so that it is the same in a later release. Later visits and treatments leave it alone."""
    if baseline is None:
        return ""
    span, criteria = range(baseline.index, index + 1), patient.criteria
    parts: list[object] = [criteria.method.value, baseline.mode.value, criteria.always_confirm]
    parts += [
        (each.kind.value, str(each.date)) for each in patient.treatments if each.date < patient.visits[index].date
    ]
    for visit in (patient.visits[each] for each in span):
        told = visit.condition
        dose = None if told.steroids_mg is None else float(told.steroids_mg)
        parts.append((str(visit.date), dose, str(told.status), told.leptomeningeal, told.progression_proved))
    for extent, targets in baseline.targets.items():
        courses = []
        for course in _courses(tracks, extent, targets):
            measures = [course.measures[each] for each in span]
            if any(each.is_present for each in measures):
                sizes = [(float(each.product_mm2), float(each.volume_ml), bool(each.measurable)) for each in measures]
                courses.append((course.id in targets, sizes))
        parts.append(sorted(courses))
    return hashlib.sha256(repr(parts).encode()).hexdigest()
