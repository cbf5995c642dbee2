"""What `compare` is told about the patient, from text or from Python's own values."""

import datetime
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any, TypeVar

from brats_viewer.case.patient import (
    Condition,
    Criteria,
    Method,
    Mode,
    Patient,
    ResponseClass,
    Status,
    Treatment,
    TreatmentKind,
)
from brats_viewer.core.errors import InputError
from brats_viewer.response.comparison import Comparison

Day = datetime.date | str
E = TypeVar("E", bound=StrEnum)

_NOT_ENTERED = ("", "-", "?", "na", "unknown")
_FIRST_YEAR = 1900
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


def parse_day(given: Day, option: str) -> datetime.date:
    """From a date in any spelling that has one meaning, which 03/04/2025 has not. `option` is named in the error."""
    days = set()
    for year, month, day in _possible_orders(str(given).strip()):
        with suppress(ValueError):
            if len(year) == 4 and _FIRST_YEAR <= int(year) < datetime.MAXYEAR:
                days.add(datetime.date(int(year), int(month), int(day)))
    if len(days) > 1:
        raise InputError(f"'{given}' in {option} could be {min(days)} or {max(days)}. Write it as one of those.")
    if not days:
        raise InputError(f"'{given}' in {option} is not a date. Write it as 2025-03-28: year, month and day.")
    return days.pop()


def _possible_orders(text: str) -> list[tuple[str, str, str]]:
    """The year, month and day that `text` may mean."""
    with suppress(ValueError):
        text = str(datetime.datetime.fromisoformat(text).date())
    parts = re.split(r"[-–/._,\s]+", text.casefold())
    if len(parts) != 3:
        return []
    months = {name: str(number) for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3])}
    first, second, last = (months.get(part, part) for part in parts)
    if len(first) == 4:
        return [(first, second, last)]
    if parts[0] in months:
        return [(last, first, second)]
    return [(last, second, first)] if parts[1] in months else [(last, second, first), (last, first, second)]


def one_each(given: Sequence[Any] | str | None, option: str, visits: int) -> list[Any]:
    """An entry for each of the `visits`, from a list or from text with commas. Without `given` they are None."""
    if given is None:
        return [None] * visits
    if isinstance(given, str):
        values = [each.strip() for each in given.split(",")]
    else:
        values = list(given) if isinstance(given, Iterable) else [given]
    if len(values) != visits:
        raise InputError(f"There are {visits} visits, but {option} has {len(values)}. Give one for each, with commas.")
    return values


def treatments_of(
    surgery: Iterable[Day] | Day, biopsy: Iterable[Day] | Day, radiotherapy_end: Day | None, drug: Iterable[str] | str
) -> tuple[Treatment, ...]:
    """Each `drug` is the date of its start, or NAME=DATE."""
    dated = {
        (TreatmentKind.SURGERY, "--surgery"): surgery,
        (TreatmentKind.BIOPSY, "--biopsy"): biopsy,
        (TreatmentKind.RADIOTHERAPY, "--radiotherapy-end"): () if radiotherapy_end is None else radiotherapy_end,
        (TreatmentKind.DRUG, "--drug"): drug,
    }
    treatments = []
    for (kind, option), given in dated.items():
        for each in [given] if isinstance(given, str | datetime.date) else given:
            name, _, day = str(each).rpartition("=")
            treatments.append(Treatment(kind, parse_day(day, option), name.strip()))
    return tuple(treatments)


def is_after_surgery(day: datetime.date, treatments: Iterable[Treatment]) -> bool:
    return any(each.kind is TreatmentKind.SURGERY and each.date < day for each in treatments)


def conditions_of(
    days: list[datetime.date],
    steroids: Sequence[float | str | None] | str | None,
    status: Sequence[str | None] | str | None,
    leptomeningeal: Day | None,
    progression_proved: Day | None,
) -> list[Condition]:
    """For the visits on `days`. The last two arguments are the date of the visit that they hold for."""
    doses = [_dose(each) for each in one_each(steroids, "--steroids", len(days))]
    states = [
        None if _is_blank(each) else _member(Status, each, "--status")
        for each in one_each(status, "--status", len(days))
    ]
    spread, proved = (
        visit_day(leptomeningeal, days, "--leptomeningeal"),
        visit_day(progression_proved, days, "--progression-proved"),
    )
    return [
        Condition(dose, state, spread is not None and day >= spread, day == proved)
        for day, dose, state in zip(days, doses, states, strict=True)
    ]


def criteria_of(method: str, mode: str | None, always_confirm: bool) -> Criteria:
    followed = None if mode is None else _member(Mode, mode, "--mode")
    return Criteria(_member(Method, method, "--criteria"), followed, None, always_confirm)


def visit_day(given: Day | None, days: list[datetime.date], option: str = "--baseline") -> datetime.date | None:
    day = None if given is None else parse_day(given, option)
    if day and day not in days:
        raise InputError(f"{option} takes a visit's date, and there is none on {day}: {', '.join(map(str, days))}.")
    return day


def check_signing(reader: str | None, response: str | None, comment: str) -> None:
    if reader is None and (response or comment):
        raise InputError("--response and --comment are the reader's, so they need --reader.")
    if reader is not None and response is None:
        raise InputError("--reader signs a class, so it needs --response. Run without both to see the proposal.")
    if response is not None:
        _member(ResponseClass, response, "--response")


def signed_by(comparison: Comparison, reader: str, response: str | None, comment: str) -> Patient:
    """With the latest visit's `response` signed. The proposed class stays preliminary if it is."""
    latest, category = comparison.visits[-1], _member(ResponseClass, str(response), "--response")
    preliminary = bool(latest.response and latest.response.preliminary and latest.response.category is category)
    signed = comparison.signature(latest.visit.key, reader, category, preliminary, comment)
    return comparison.patient.changing_visit(latest.visit.key, signed=signed)


def _is_blank(given: object) -> bool:
    return given is None or str(given).strip().casefold() in _NOT_ENTERED


def _dose(given: float | str | None) -> float | None:
    try:
        return None if _is_blank(given) else float(str(given).casefold().removesuffix("mg"))
    except ValueError:
        raise InputError(f"'{given}' in --steroids is not a dose. Give mg of dexamethasone a day, or ?.") from None


def _member(kind: type[E], given: str, option: str) -> E:
    for member in kind:
        if member.casefold() == given.strip().casefold():
            return member
    raise InputError(f"'{given}' in {option} is not one of {', '.join(kind)}.")
