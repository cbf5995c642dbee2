"""What the measurements of one extent say at one visit, before confirmation, steroids and clinical status."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brats_viewer.case.patient import Method, ResponseClass
from brats_viewer.case.summary import Measure
from brats_viewer.core.lesion_edits import Extent


class Limits(NamedTuple):
    """Changes in the burden, as shares of it."""

    progression: float
    partial: float
    minor: float


LIMITS = {Method.PRODUCTS: Limits(0.25, -0.50, -0.25), Method.VOLUME: Limits(0.40, -0.65, -0.40)}
LEAST_GROWTH_MM = 5
"""In both diameters, for a lesion that was not measurable to count."""
_SAME_VOLUME = 0.1

REPEATABILITY = {
    (Extent.ENHANCING, Method.PRODUCTS): 0.13,
    (Extent.ENHANCING, Method.VOLUME): 0.07,
    (Extent.FLAIR, Method.PRODUCTS): 0.19,
    (Extent.FLAIR, Method.VOLUME): 0.11,
}
"""The largest change that moving the head alone gave, rounded up; see docs/validation.md."""


@dataclass(frozen=True)
class Course:
    """One extent of the lesion `id` at every visit of the patient. `suspected_at` is as in `Track`."""

    id: int
    measures: Sequence[Measure]
    suspected_at: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Reference:
    """What a visit is judged against. The numbers count the patient's visits from 0.

    The nadir is sought among the visits in `since`. `followed` are the `targets`, and lesions that joined their sum.
    """

    baseline: int
    since: tuple[int, ...]
    targets: frozenset[int]
    followed: frozenset[int]


@dataclass(frozen=True)
class Burden:
    """Sums of products in mm², or of volumes in mL. `now` is None where a target cannot be measured.

    `added` are the lesions in `now` beside those that were followed.
    """

    now: float | None
    baseline: float
    nadir: float
    added: frozenset[int] = frozenset()

    @property
    def from_baseline(self) -> float | None:
        return change(self.now, self.baseline)

    @property
    def from_nadir(self) -> float | None:
        return change(self.now, self.nadir)


class ExtentReading(NamedTuple):
    """`category` is None where it cannot be judged. `new` are the measurable lesions that were not there before.

    `reasons` are about the sum, and `remarks` about single lesions beside it.
    """

    category: ResponseClass | None
    burden: Burden
    reasons: list[str]
    remarks: list[str]
    new: frozenset[int] = frozenset()


def change(now: float | None, before: float | None) -> float | None:
    """As a share of `before`, and None from nothing. Rounded, so that a value on a limit counts as reaching it."""
    return round(now / before - 1, 9) if before and now is not None else None


def has_grown(now: float, before: float, method: Method) -> bool:
    """By enough for progression. From nothing, any size is."""
    grown = change(now, before)
    return now > 0 if grown is None else grown >= LIMITS[method].progression


def size_of(measure: Measure, method: Method) -> float:
    return measure.volume_ml if method is Method.VOLUME else measure.product_mm2


def is_measurable(measure: Measure, method: Method) -> bool:
    return measure.measurable and (method is Method.PRODUCTS or measure.spans_slices)


def total(courses: Sequence[Course], ids: Collection[int], visit: int, method: Method) -> float | None:
    """None where one of the lesions `ids` is a thin rim, whose diameters would count what it surrounds."""
    measures = [course.measures[visit] for course in courses if course.id in ids]
    if method is Method.PRODUCTS and any(measure.thin_rim for measure in measures):
        return None
    return round(sum(size_of(measure, method) for measure in measures), 3)


def percent(share: float) -> str:
    """With a decimal where rounding would put it on a limit that it has not reached."""
    limits = {round(100 * limit) for each in LIMITS.values() for limit in each}
    whole = round(100 * share)
    if whole in limits and abs(100 * share) < abs(whole) - 1e-6:
        return f"{int(1000 * share) / 10:+.1f}%".replace("-", "−")
    return f"{whole:+d}%".replace("-", "−") if whole else "0%"


def amount(size: float, method: Method) -> str:
    return f"{size:.{2 if 0 < size < 1 else 1}f} mL" if method is Method.VOLUME else f"{size:.0f} mm²"


def read_extent(
    courses: Sequence[Course], visit: int, reference: Reference, extent: Extent, method: Method, any_new_counts: bool
) -> ExtentReading:
    """Class the `extent` of the lesions in `courses` at `visit`. Progression is tested first.

    With `any_new_counts`, as after a complete response, a new lesion need not be measurable to be progression.
    """
    others = [course for course in courses if course.id not in reference.followed]
    new, small_new, grown, reasons = _beside_the_targets(others, visit, reference, extent, method)
    sums = [total(courses, reference.followed, each, method) for each in reference.since]
    burden = Burden(
        total(courses, reference.followed | new | grown, visit, method),
        total(courses, reference.targets, reference.baseline, method) or 0.0,
        min((each for each in sums if each is not None), default=0.0),
        new | grown,
    )
    if small_new:
        meaning = "progression, as nothing enhanced before" if any_new_counts else "only followed"
        named = ", ".join(map(str, sorted(small_new)))
        subject = f"Lesions {named} are" if len(small_new) > 1 else f"Lesion {named} is"
        reasons.append(f"{subject} new and not measurable as {_NOUNS[extent]}: {meaning}.")
    if new or (small_new and any_new_counts):
        return ExtentReading(ResponseClass.PD, burden, _figures(burden, extent, method), reasons, new)
    summed = [course for course in courses if course.id in reference.followed | grown]
    is_clear = not any(course.measures[visit].is_present for course in courses)
    category, verdict = _by_the_sum(burden, is_clear, _can_regrow(summed, visit, reference, method), extent, method)
    cautions = _noise(burden, extent, method) + _against_volume(summed, visit, reference, category, method)
    return ExtentReading(category, burden, [*_figures(burden, extent, method), verdict, *cautions], reasons)


def _can_regrow(summed: Sequence[Course], visit: int, reference: Reference, method: Method) -> bool:
    """Whether growth from a sum of zero counts. A rim without a nodule has that sum too, though it is not gone."""
    was_gone = any(not any(course.measures[each].is_present for course in summed) for each in reference.since)
    return was_gone or any(is_measurable(course.measures[visit], method) for course in summed)


def _against_volume(
    summed: Sequence[Course], visit: int, reference: Reference, category: ResponseClass | None, method: Method
) -> list[str]:
    """Diameters jump when a lesion is seen in another plane or as a rim, and its volume then gives that away."""
    if method is Method.VOLUME or category in (None, ResponseClass.SD):
        return []
    earlier = reference.since if category is ResponseClass.PD else (reference.baseline,)
    now, *before = (sum(course.measures[each].volume_ml for course in summed) for each in (visit, *earlier))
    share = change(now, min(before))
    if share is None or abs(share) > _SAME_VOLUME:
        return []
    return [f"The volume of the same lesions has hardly changed ({percent(share)}): check the diameters."]


def _beside_the_targets(
    courses: Sequence[Course], visit: int, reference: Reference, extent: Extent, method: Method
) -> tuple[frozenset[int], frozenset[int], frozenset[int], list[str]]:
    """The lesions that are new and measurable, new and not measurable, or have grown enough to join the sum."""
    new, small_new, grown, reasons = set(), set(), set(), []
    for course in courses:
        now, earlier = course.measures[visit], [course.measures[each] for each in reference.since]
        if not is_measurable(now, method):
            if now.is_present and not earlier[0].is_present:
                small_new.add(course.id)
            continue
        size = "{:.1f} × {:.1f} mm".format(*now.diameters_mm)
        least = min(earlier, key=lambda measure: 0 if measure.thin_rim else size_of(measure, method))
        if not earlier[0].is_present and extent is Extent.FLAIR and reference.since[0] in course.suspected_at:
            grown.add(course.id)
            reasons.append(
                f"Lesion {course.id} ({size}) is added to the sum, and not counted as new: the model saw something "
                "there before, but left it out. If the earlier outline is right, sign that off."
            )
        elif not earlier[0].is_present:
            new.add(course.id)
            kind = "enhancement" if extent is Extent.ENHANCING else "T2/FLAIR abnormality"
            reasons.append(f"Lesion {course.id} is new, measurable {kind} ({size}): progression.")
        elif is_measurable(least, method):
            if has_grown(size_of(now, method), size_of(least, method), method):
                grown.add(course.id)
                growth = percent(change(size_of(now, method), size_of(least, method)) or 0)
                reasons.append(f"Non-target lesion {course.id} has grown ({growth}), and is added to the sum.")
        elif least.thin_rim or all(
            round(after - before, 6) >= LEAST_GROWTH_MM
            for after, before in zip(now.diameters_mm, least.diameters_mm, strict=True)
        ):
            grown.add(course.id)
            reasons.append(f"Lesion {course.id} has grown to be measurable ({size}), and is added to the sum.")
    return frozenset(new), frozenset(small_new), frozenset(grown), reasons


def _by_the_sum(
    burden: Burden, is_clear: bool, can_regrow: bool, extent: Extent, method: Method
) -> tuple[ResponseClass | None, str]:
    limits, from_baseline = LIMITS[method], burden.from_baseline
    if burden.now is None:
        return None, "A target is now a thin rim, which has no diameters. Draw them on any nodule, or judge by volume."
    if has_grown(burden.now, burden.nadir, method) and (burden.nadir or can_regrow):
        if not burden.nadir:
            return ResponseClass.PD, "There was nothing to measure at the nadir, and now there is: progression."
        return ResponseClass.PD, f"{percent(limits.progression)} or more from the nadir is progression."
    if from_baseline is None:
        return ResponseClass.SD, f"No {_NOUNS[extent]} was measurable at baseline, so stable disease is the best class."
    if not burden.now:
        if not is_clear:
            return ResponseClass.PR, "No target is left to measure, but some tumour remains: a partial response."
        return ResponseClass.CR, f"All {_NOUNS[extent]} is gone: a complete response."
    if from_baseline <= limits.partial:
        return ResponseClass.PR, f"{percent(limits.partial)} or beyond from baseline is a partial response."
    if extent is Extent.FLAIR and from_baseline <= limits.minor:
        return ResponseClass.MR, f"{percent(limits.minor)} or beyond from baseline is a minor response."
    response = limits.minor if extent is Extent.FLAIR else limits.partial
    return ResponseClass.SD, (
        f"That is neither a response ({percent(response)} from baseline) "
        f"nor progression ({percent(limits.progression)} from the nadir)."
    )


_NOUNS = {Extent.ENHANCING: "enhancing tumour", Extent.FLAIR: "non-enhancing tumour"}


def _figures(burden: Burden, extent: Extent, method: Method) -> list[str]:
    if burden.now is None or not (burden.now or burden.baseline):
        return []

    def against(title: str, before: float) -> str:
        share = change(burden.now, before)
        return f"{'up' if share is None else percent(share)} from {title} ({amount(before, method)})"

    changes = [against("baseline", burden.baseline)]
    if burden.nadir == burden.baseline:
        changes = [against("the baseline and nadir", burden.baseline)]
    elif burden.nadir or burden.now:
        changes.append(against("the nadir", burden.nadir))
    what = "volume" if method is Method.VOLUME else "sum of products"
    added = f", with lesion {' and '.join(map(str, sorted(burden.added)))}," if burden.added else ""
    return [f"The {what} of {_NOUNS[extent]}{added} is {amount(burden.now, method)}: {' and '.join(changes)}."]


def _noise(burden: Burden, extent: Extent, method: Method) -> list[str]:
    limit = REPEATABILITY.get((extent, method), 0)
    shares = {"baseline": burden.from_baseline, "the nadir": burden.from_nadir}
    within = [title for title, share in shares.items() if share is not None and limit and abs(share) <= limit]
    if not within:
        return []
    return [f"The change from {' and '.join(within)} is within the measured repeatability (±{limit:.0%})."]
