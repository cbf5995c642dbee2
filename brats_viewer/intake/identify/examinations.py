"""Tell examinations apart, and choose one; or say that the user has to."""

from brats_viewer.core.errors import InputError
from brats_viewer.intake.identify.series import Series, Visit, list_series, listing
from brats_viewer.intake.identify.survey import Survey


class SeveralStudies(InputError):
    def __init__(self, visits: list[Visit]) -> None:
        patients = {visit._replace(date="") for visit in visits}
        self.visits = visits
        self.cause = f"There is more than one {'patient' if len(patients) > 1 else 'date'} here; they are never mixed."
        lines = [f"{number}  {visit}" for number, visit in enumerate(visits, 1)]
        super().__init__(f"{self.cause} Choose one with --study NUMBER:{listing(lines)}")


def choose_study(found: Survey, number: int | None) -> tuple[Visit, list[Series]]:
    """One patient on one date, with every series that may be theirs."""
    usable = [each for each in found.series if not each.set_aside]
    if not usable:
        raise InputError(f"None of the series here is a T1, T1c, T2 or FLAIR:{list_series(list(found.series))}")
    distinct = list({each.visit.folded: each.visit for each in usable}.values())
    # One that only says less than another, such as a file without a date, is no study of its own.
    visits = sorted(visit for visit in distinct if not _is_part_of_one_other(visit, distinct))
    if number is None and len(visits) > 1:
        raise SeveralStudies(visits)
    if not 1 <= (1 if number is None else number) <= len(visits):
        raise InputError(f"There is no study {number}; there are {len(visits)}.")
    visit = visits[(number or 1) - 1]

    def belongs(series: Series) -> bool:
        homes = [other for other in visits if series.visit.is_part_of(other)]
        return series.visit.folded == visit.folded or homes == [visit]

    return visit, list(filter(belongs, found.series))


def _is_part_of_one_other(visit: Visit, visits: list[Visit]) -> bool:
    return len([other for other in visits if other != visit and visit.is_part_of(other)]) == 1
