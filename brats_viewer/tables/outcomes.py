"""How long patients were followed, and whether they died."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.tables.cells import NO, YES, one_of, spelling
from brats_viewer.tables.clinical import answering
from brats_viewer.tables.columns import Columns, Fact, Reading

_LONGEST_DAYS = 36_500
_DAYS_IN = {"days": 1, "months": 365.25 / 12}


class Outcome(NamedTuple):
    """`days` run to death or to when the patient was last seen. None is what the row does not say."""

    days: float | None
    died: bool | None


def _parse_vital_status(text: str) -> bool | None:
    spellings = {
        "dead": r"1?(dead|died|death|deceased|expired)",
        "alive": r"0?(alive|living|censored|losttofollowup|deceaseduncertaindateofdeath)",
    }
    status = one_of("vital status", text, spellings)
    return None if status is None else status == "dead"


def _is_coded_status(heading: str, cells: Sequence[str]) -> bool:
    """Whether a heading that could be about anything has the cells of an event."""
    about = re.search(_NOT_PROGRESSION + r"(surviv|follow|outcome|last|\b(os|fu|status|state)\b)", heading)
    return bool(about) and all(re.fullmatch(f"{YES}|{NO}|-?[12]|[adx+]", spelling(cell)) for cell in cells)


def _is_duration(heading: str, cells: Sequence[str]) -> bool:
    about = re.search(r"^(?!survival (median|class|demonstration)).*(surviv|uberleb|\bos\b)", heading)
    return bool(about) and all(cell[0].isdigit() for cell in cells) and len(set(cells)) > 2


_SURVIVAL = r"(os|(overall)?survival)"
_NOT_PROGRESSION = r"^(?!.*(pfs|progress|recurr|relapse|adverse|p alive|survival demonstration)).*"
_FLAG = r"(event|status|flag|indicator|observed|yn|yesno)*\??"

DURATION = Fact(
    "the length of survival",
    [
        Reading("days", rf"days|{_SURVIVAL}(time)?(in)?(days|d)?|survivalfromsurgerydays(updated)?", str),
        Reading("months", rf"{_SURVIVAL}(time)?(in)?months", str),
    ],
    resembles=_is_duration,
    gist=None,
)
EVENT = Fact(
    "who has died",
    [
        Reading(
            "event",
            rf"({_SURVIVAL}|is|has|patient)?(event|died|dead|death|deceased){_FLAG}"
            rf"|({_SURVIVAL}|vital|patient)status|1dead0alive",
            answering(True, False, _parse_vital_status),
        ),
        Reading(
            "alive",
            rf"({_SURVIVAL}|is|still)?(alive|living|censored)(yn|yesno)?\??",
            answering(False, True, _parse_vital_status),
        ),
        Reading("event", "status", answering(True, False, _parse_vital_status), cells=r"\d|dead|deceased|alive"),
        Reading("censored", "censored", answering(False, True, _parse_vital_status)),
    ],
    hint=_NOT_PROGRESSION
    + r"(\bevent|death|dead|\bdied|deceas|\b(alive|living|dod|tod|deces)\b|\bcens|vital|mortal|storben|exitus|fallec)",
    cells=r"^([01] )?(dead|died|deceased|expired|alive|living|censored|verstorben|lebt|decede|vivant|fallecido|vivo)\b",
    resembles=_is_coded_status,
    unticked_is_no=True,
)
OUTCOME_FACTS = (DURATION, EVENT)


def read_outcomes(columns: Columns) -> list[Outcome]:
    """For each row. 'ALIVE (361 days later)', '>361' and '361+' tell the days, and that the patient was alive."""
    table, deaths = columns.table, columns.read(EVENT)
    if not (giving := columns.giving(DURATION)):
        return [Outcome(None, died) for died in deaths]
    column, unit = giving[0]
    number = table.number_parser(columns.use(column))

    def parse(text: str) -> Outcome:
        alive = re.fullmatch(r"alive\s*\(\s*(\d+)\s*days\s+later\s*\)|[>≥]=?\s*(.+)|(.+?)\s*\+", text.casefold())
        length = number(alive[alive.lastindex or 0] if alive else text)
        days = None if length is None else length * _DAYS_IN[unit.name]
        if days is not None and not 0 <= days <= _LONGEST_DAYS:
            raise InputError(f"A survival of {text} {unit.name} is impossible.")
        return Outcome(days, False if alive else None)

    return [
        Outcome(days, died if marked is None else marked)
        for (days, marked), died in zip(table.values(column, parse), deaths, strict=True)
    ]
