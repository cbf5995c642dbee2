"""The response at each visit, after RANO 2.0. It is a proposal: the reader decides."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from brats_viewer.case.patient import Condition, Criteria, Mode, ResponseClass, Status, Treatment, TreatmentKind
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.response.burden import (
    LIMITS,
    Burden,
    Course,
    ExtentReading,
    Reference,
    change,
    has_grown,
    percent,
    read_extent,
    total,
)

CONFIRMATION_DAYS = 28
AFTER_RADIOTHERAPY_DAYS = 84
REPLACEMENT_STEROIDS_MG = 1.0
"""Of dexamethasone a day, which equals about 25 mg of hydrocortisone."""

RESPONSES = (ResponseClass.CR, ResponseClass.PR, ResponseClass.MR)
_ORDER = list(ResponseClass)


@dataclass(frozen=True)
class TimePoint:
    """`obstacle` says why its measurements cannot be used, where they cannot."""

    date: datetime.date
    condition: Condition = field(default_factory=Condition)
    obstacle: str = ""


@dataclass(frozen=True)
class History:
    """`courses` hold each lesion's measures at all `points`, oldest first."""

    points: Sequence[TimePoint]
    courses: Mapping[Extent, Sequence[Course]]
    treatments: Sequence[Treatment] = ()
    criteria: Criteria = field(default_factory=Criteria)


@dataclass(frozen=True)
class Response:
    """`category` is None where it cannot be judged. `not_entered` says what was unknown, and so was not used.

    `baseline` numbers the visit that it was judged against. `hindsight` is what later visits showed.
    """

    category: ResponseClass | None
    preliminary: bool
    grounds: tuple[str, ...]
    baseline: int
    mode: Mode
    burdens: Mapping[Extent, Burden] = field(default_factory=dict)
    not_entered: tuple[str, ...] = ()
    hindsight: tuple[str, ...] = ()
    progression_date: datetime.date | None = None

    @property
    def reasons(self) -> tuple[str, ...]:
        return (*self.grounds, *self.hindsight, *self.not_entered)

    def saying(self, *sentences: str) -> "Response":
        return replace(self, grounds=(*self.grounds, *sentences))

    def in_hindsight(self, sentence: str) -> "Response":
        return replace(self, hindsight=(*self.hindsight, sentence))


def extents_of(mode: Mode) -> tuple[Extent, ...]:
    """Enhancement is judged in every mode."""
    return (Extent.ENHANCING,) if mode is Mode.ENHANCING else (Extent.FLAIR, Extent.ENHANCING)


def combined(first: ResponseClass | None, second: ResponseClass | None) -> ResponseClass | None:
    """The class of a mixed tumour from those of its enhancing and its non-enhancing part."""
    if ResponseClass.PD in (first, second):
        return ResponseClass.PD
    if first is None or second is None:
        return None
    better, worse = sorted((first, second), key=_ORDER.index)
    return worse if better is ResponseClass.CR else better


def assess(
    history: History, baseline: int, last: int, mode: Mode, targets: Mapping[Extent, frozenset[int]]
) -> dict[int, Response]:
    """The responses of the visits after `baseline`, up to `last`, by their numbers in `history`.

    `targets` are the ids of the lesions that were chosen at the baseline; they stay the targets.
    """
    line = _Line(history, baseline, mode, targets)
    for visit in range(baseline + 1, last + 1):
        line.judge(visit)
    return line.responses


class _Line:
    """The visits that share one baseline, judged in order. A later one can settle an earlier one."""

    def __init__(self, history: History, baseline: int, mode: Mode, targets: Mapping[Extent, frozenset[int]]) -> None:
        self.responses: dict[int, Response] = {}
        self._history, self._points, self._method = history, history.points, history.criteria.method
        self._baseline, self._mode = baseline, mode
        self._references = {}
        for extent in extents_of(mode):
            chosen = targets.get(extent, frozenset())
            self._references[extent] = Reference(baseline, (baseline,), chosen, chosen)
        self._unconfirmed: int | None = None
        self._progressed_on: datetime.date | None = None
        self._on_raised_steroids: list[int] = []

    def judge(self, visit: int) -> None:
        point, baseline = self._points[visit], self._points[self._baseline]
        obstacle = point.obstacle or (baseline.obstacle and f"The baseline cannot be used. {baseline.obstacle}")
        if obstacle:
            response = Response(None, False, (obstacle,), self._baseline, self._mode)
        else:
            response = self._from_images(visit)
            for extent, reference in self._references.items():
                self._references[extent] = replace(reference, since=(*reference.since, visit))
        response = self._with_steroids(self._with_clinical_findings(response, visit), visit)
        if response.category is ResponseClass.PD and not response.preliminary:
            self._progressed_on = self._progressed_on or point.date
            response = replace(response, progression_date=self._progressed_on)
        self.responses[visit] = replace(response, not_entered=self._not_entered(response, visit))
        self._confirm_responses(visit)

    def _from_images(self, visit: int) -> Response:
        earlier, date = self._unconfirmed, self._points[visit].date
        is_due = earlier is not None and (date - self._points[earlier].date).days >= CONFIRMATION_DAYS
        if earlier is not None and is_due:
            return self._settled(earlier, visit)
        response = self._measured(visit)
        return self._awaiting_confirmation(response, visit) if response.category is ResponseClass.PD else response

    def _readings(self, visit: int, references: Mapping[Extent, Reference]) -> dict[Extent, ExtentReading]:
        readings = {}
        for extent, reference in references.items():
            courses = self._history.courses.get(extent, ())
            was_clear = not any(course.measures[reference.since[-1]].is_present for course in courses)
            any_new_counts = was_clear and extent is Extent.ENHANCING and self._mode is not Mode.NON_ENHANCING
            readings[extent] = read_extent(courses, visit, reference, extent, self._method, any_new_counts)
        return readings

    def _measured(self, visit: int) -> Response:
        readings = self._readings(visit, self._references)
        burdens = {extent: reading.burden for extent, reading in readings.items()}
        first, *others = readings.values()
        category, reasons = first.category, list(first.reasons)
        for other in others:
            # Enhancement that was never measurable can only tell against a response.
            if other.category is ResponseClass.PD or other.burden.baseline:
                category = combined(category, other.category)
                reasons = [*other.reasons, *reasons] if other.category is category else [*reasons, *other.reasons]
                if first.category and other.category:
                    reasons.append(f"Non-enhancing {first.category} with enhancing {other.category} is {category}.")
        remarks = [remark for reading in readings.values() for remark in reading.remarks]
        reasons = [*remarks, *reasons] if category is ResponseClass.PD else [*reasons, *remarks]
        left_out = [each for each in self._points[self._baseline : visit] if each.obstacle]
        reasons += [f"The visit of {each.date} could not be measured, so the nadir may be lower." for each in left_out]
        return Response(category, False, tuple(reasons), self._baseline, self._mode, burdens)

    def _awaiting_confirmation(self, response: Response, visit: int) -> Response:
        point, days = self._points[visit], self._days_after_radiotherapy(visit)
        is_early = days is not None and days <= AFTER_RADIOTHERAPY_DAYS
        if self._progressed_on or not (is_early or self._history.criteria.always_confirm or self._unconfirmed):
            return response
        if point.condition.progression_proved:
            self._unconfirmed = None
            return response.saying("It lies outside the radiotherapy field or is proved by histology, as entered.")
        self._unconfirmed = self._unconfirmed or visit
        due = self._points[self._unconfirmed].date + datetime.timedelta(CONFIRMATION_DAYS)
        why = f"Radiotherapy ended {days} days before, within 12 weeks" if is_early else "Confirmation is required"
        return replace(response, preliminary=True).saying(
            f"{why}: this may be pseudoprogression. It is preliminary until a scan on or after {due} confirms it."
        )

    def _settled(self, earlier: int, visit: int) -> Response:
        """The scan `visit` either confirms the preliminary progression at `earlier`, or shows that it was none."""
        before, then = self.responses[earlier], self._points[earlier].date
        restarted = {}
        for extent, reference in self._references.items():
            since = tuple(each for each in reference.since if each >= earlier)
            restarted[extent] = replace(
                reference, since=since, followed=reference.followed | before.burdens[extent].added
            )
        readings, further = self._readings(visit, restarted), []
        for extent, reading in readings.items():
            now = reading.burden.now
            earlier_sum = total(
                self._history.courses.get(extent, ()), restarted[extent].followed, earlier, self._method
            )
            if reading.new:
                further.append("A further lesion is new")
            elif now is not None and earlier_sum is not None and has_grown(now, earlier_sum, self._method):
                growth = change(now, earlier_sum)
                further.append(
                    f"The burden has grown further ({percent(growth)})" if growth else "It is now measurable"
                )
        if self._points[visit].condition.progression_proved:
            further.append("Progression is proved, as entered,")
        if not further and any(reading.category is None for reading in readings.values()):
            return replace(self._measured(visit), category=None)
        self._unconfirmed, date = None, self._points[visit].date
        if further:
            self._progressed_on = then
            confirmed = replace(before, preliminary=False, progression_date=then)
            self.responses[earlier] = confirmed.in_hindsight(f"The scan of {date} confirmed it.")
            return replace(self._measured(visit), category=ResponseClass.PD).saying(
                f"{further[0]} since {then}, which confirms progression. It is dated to that scan."
            )
        self._references = restarted
        self.responses[earlier] = before.in_hindsight(f"The scan of {date} did not confirm it: pseudoprogression.")
        response = self._measured(visit).saying(
            f"There is no further {percent(LIMITS[self._method].progression)} since {then}, so that was "
            "pseudoprogression. The nadir is now sought from that scan on."
        )
        return self._awaiting_confirmation(response, visit) if response.category is ResponseClass.PD else response

    def _with_clinical_findings(self, response: Response, visit: int) -> Response:
        condition = self._points[visit].condition
        progressive = replace(response, category=ResponseClass.PD, preliminary=False)
        if condition.leptomeningeal:
            return progressive.saying("Definite leptomeningeal disease is progression.")
        if condition.status is Status.WORSE_OTHER_CAUSE:
            return response.saying("The clinical decline has another cause, as entered, so it is not progression.")
        if condition.status is not Status.WORSE:
            return response
        if self._steroids_fell(visit):
            tapered = response.saying("The clinical decline came as steroids were lowered, which may be its cause.")
            return tapered if response.category is ResponseClass.PD else replace(tapered, category=None)
        if self._on_raised_steroids and not self._progressed_on:
            self._progressed_on = self._points[self._on_raised_steroids[0]].date
            progressive = progressive.saying(f"Progression is dated to the rise in steroids, {self._progressed_on}.")
            for earlier in self._on_raised_steroids:
                dated = replace(
                    self.responses[earlier], category=ResponseClass.PD, progression_date=self._progressed_on
                )
                self.responses[earlier] = dated.in_hindsight("Clinical decline followed, so this was progression.")
            self._on_raised_steroids = []
        return progressive.saying("Clear clinical decline with no other cause is progression.")

    def _with_steroids(self, response: Response, visit: int) -> Response:
        dose, at_baseline = (self._points[each].condition.steroids_mg for each in (visit, self._baseline))
        if dose is None or response.category is None:
            return response
        if response.category is ResponseClass.PD:
            if self._steroids_fell(visit):
                return response.saying("Steroids were lowered since the last visit, which can increase enhancement.")
            return response
        if at_baseline is not None and dose > max(at_baseline, REPLACEMENT_STEROIDS_MG):
            self._on_raised_steroids.append(visit)
            return replace(response, category=None).saying(
                f"By the images alone it is {response.category}, but steroids have risen from {at_baseline:g} to "
                f"{dose:g} mg. A rise alone is not progression, and allows no other class: wait for the next visit."
            )
        for earlier in self._on_raised_steroids:
            stable = replace(self.responses[earlier], category=ResponseClass.SD)
            self.responses[earlier] = stable.in_hindsight("The dose returned to the baseline's, so this was SD.")
        self._on_raised_steroids = []
        if response.category is ResponseClass.CR and dose > REPLACEMENT_STEROIDS_MG:
            return replace(response, category=ResponseClass.PR).saying(
                f"On {dose:g} mg of steroids, which is more than replacement, it counts as a partial response."
            )
        return response

    def _confirm_responses(self, visit: int) -> None:
        """A response holds while every later class is as good."""
        now, date = self.responses[visit], self._points[visit].date
        if now.category is None:
            return
        held_since, worst = None, _ORDER.index(now.category)
        for earlier in range(visit - 1, self._baseline, -1):
            before = self.responses[earlier]
            if before.category is None:
                continue
            rank, is_due = _ORDER.index(before.category), (date - self._points[earlier].date).days >= CONFIRMATION_DAYS
            if before.category in RESPONSES and before.preliminary and not before.hindsight:
                if worst > rank:
                    lapsed = f"It did not hold on the scan of {date}, so it counts as SD for the best response."
                    self.responses[earlier] = before.in_hindsight(lapsed)
                elif is_due:
                    confirmed = before.in_hindsight(f"It held on the scan of {date}, which confirms it.")
                    self.responses[earlier] = replace(confirmed, preliminary=False)
            worst = max(worst, rank)
            if is_due and worst == _ORDER.index(now.category):
                held_since = self._points[earlier].date
        if now.category in RESPONSES and held_since:
            self.responses[visit] = now.saying(f"It has held since {held_since}, and is confirmed.")
        elif now.category in RESPONSES:
            waiting = now.saying("A response is preliminary until it holds on a scan at least 4 weeks later.")
            self.responses[visit] = replace(waiting, preliminary=True)

    def _not_entered(self, response: Response, visit: int) -> tuple[str, ...]:
        condition, at_baseline = self._points[visit].condition, self._points[self._baseline].condition
        missing = []
        if condition.steroids_mg is None:
            missing.append("The steroid dose was not entered, and is not taken into account.")
        elif at_baseline.steroids_mg is None:
            missing.append("The steroid dose at baseline was not entered, so a rise cannot be ruled out.")
        if condition.status is None:
            missing.append("The clinical status was not entered, and is not taken into account.")
        if not any(each.kind is TreatmentKind.RADIOTHERAPY for each in self._history.treatments):
            consequence = ": within 12 weeks of its end, progression would be preliminary"
            missing.append(
                f"Radiotherapy was not entered{consequence if response.category is ResponseClass.PD else ''}."
            )
        return tuple(missing)

    def _steroids_fell(self, visit: int) -> bool:
        before, now = (self._points[each].condition.steroids_mg for each in (visit - 1, visit))
        return before is not None and now is not None and now < before

    def _days_after_radiotherapy(self, visit: int) -> int | None:
        ends = [each.date for each in self._history.treatments if each.kind is TreatmentKind.RADIOTHERAPY]
        return min((days for end in ends if (days := (self._points[visit].date - end).days) >= 0), default=None)
