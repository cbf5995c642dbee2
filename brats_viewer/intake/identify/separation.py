"""Whether two series are of different patients, or of different examinations.

No single header tells. Dates are blanked, and some exports give each series a study UID of its own. So whatever both
series state is compared, and an identifier counts only where the files show that it spans several acquisitions.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import PurePosixPath

from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify.series import Series

_DAY_MINUTES = 24 * 60
_LONGEST_EXAMINATION_MINUTES = 180
_OTHER_MAGNET_RATIO = 1.2  # one scanner calls itself both 2.89 and 3 T


def are_different_patients(first: Series, second: Series) -> bool:
    return (
        first.visit.is_of_another_patient(second.visit)
        or _both_stated_and_unequal(first.tags.birth_date, second.tags.birth_date)
        or _both_stated_and_unequal(first.tags.sex, second.tags.sex)
    )


class Separation:
    """Judges pairs of series in the light of all that were found with them."""

    def __init__(self, found: Iterable[Series]) -> None:
        usable = [each for each in found if not each.set_aside]
        self._study_uids = _spanning(usable, lambda each: [each.tags.study_uid])
        self._study_times = _spanning(usable, lambda each: [each.tags.study_time])
        self._folders = _spanning(usable, _folders_above)

    def are_apart(self, first: Series, second: Series) -> bool:
        if are_different_patients(first, second) or first.visit.conflicts_with(second.visit):
            return True
        a, b = first.tags, second.tags
        if (
            _both_stated_and_unequal(a.accession, b.accession)
            or (a.age_years and b.age_years and abs(a.age_years - b.age_years) >= 1)
            or (a.field_tesla and b.field_tesla and _ratio(a.field_tesla, b.field_tesla) > _OTHER_MAGNET_RATIO)
            or _are_hours_apart(a.study_time, b.study_time)
            or _were_acquired_apart(first, second)
        ):
            return True
        return _both_stated_and_unequal(a.study_uid, b.study_uid) and self._study_uids_count(first, second)

    def _study_uids_count(self, first: Series, second: Series) -> bool:
        """Whether anything bears out that two study UIDs are two examinations."""
        a, b = first.tags, second.tags
        is_dated = bool(first.visit.date and second.visit.date)
        is_one_session = is_dated and a.frame_of_reference != "" and a.frame_of_reference == b.frame_of_reference
        return bool(
            ({a.study_uid, b.study_uid} & self._study_uids and not is_one_session)
            or (
                {a.study_time, b.study_time} & self._study_times
                and _both_stated_and_unequal(a.study_time, b.study_time)
            )
            or _are_hours_apart(a.series_time, b.series_time)
            or _both_stated_and_unequal(a.weight_kg, b.weight_kg)
            or _both_stated_and_unequal(a.description, b.description)
            or (not is_dated and self._lie_in_folders_apart(first, second))
        )

    def _lie_in_folders_apart(self, first: Series, second: Series) -> bool:
        """Each is in a folder of several acquisitions that the other is not in."""
        above_first, above_second = (self._folders.intersection(_folders_above(each)) for each in (first, second))
        return bool(above_first - above_second and above_second - above_first)


def _spanning(series: list[Series], values_of: Callable[[Series], Iterable[Hashable]]) -> set[Hashable]:
    """The values that several acquisitions share. A reformat or a copy is no acquisition of its own."""
    acquisitions = defaultdict(set)
    for each in series:
        weighting = Sequence.T1 if each.guess is Sequence.T1C else each.guess
        for value in values_of(each) if weighting else ():
            acquisitions[value].add((weighting, each.tags.acquisition_time))
    return {value for value, sharing in acquisitions.items() if value and len(sharing) > 1}


def _folders_above(series: Series) -> list[PurePosixPath]:
    place = PurePosixPath(series.location)
    return [place, *place.parents]


def _were_acquired_apart(first: Series, second: Series) -> bool:
    a, b = first.tags, second.tags
    if not (a.acquisition_date and b.acquisition_date):
        return _are_hours_apart(a.acquisition_time, b.acquisition_time)
    days = (a.acquisition_date - b.acquisition_date).days
    if a.acquisition_time is None or b.acquisition_time is None:
        return days != 0
    return abs(days * _DAY_MINUTES + a.acquisition_time - b.acquisition_time) > _LONGEST_EXAMINATION_MINUTES


def _are_hours_apart(first: int | None, second: int | None) -> bool:
    """For times of day, which may lie either side of midnight."""
    if first is None or second is None:
        return False
    return _LONGEST_EXAMINATION_MINUTES < abs(first - second) < _DAY_MINUTES - _LONGEST_EXAMINATION_MINUTES


def _ratio(first: float, second: float) -> float:
    return max(first, second) / min(first, second)


def _both_stated_and_unequal(first: object, second: object) -> bool:
    return bool(first and second and first != second)
