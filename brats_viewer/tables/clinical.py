"""Clinical facts as people type them, in a table or an option."""

import re
from collections.abc import Callable
from typing import Any

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.tables.reader import Table, is_blank, plain


def parse_age(text: str) -> float | None:
    """Years from what a person types, such as '62', '62,5' or '62 years'; None when it is blank."""
    if not text.strip():
        return None
    number = re.fullmatch(r"(-?\d+(?:[.,]\d*)?(?:e\+?0?[0-2])?)\s*(?:y|yrs?|years?)?", text.strip().casefold())
    if number is None:
        raise InputError(f"The age '{text}' is not a number of years.")
    return float(number[1].replace(",", "."))


def parse_resection(text: str) -> str | None:
    """UPENN-GBM's 'GTR>90%' counts as gross total, and its 'not GTR>90%' as subtotal."""
    spellings = {
        "gtr": r"gtr(90)?|(gross)?total(resection)?|complete(resection)?",
        "str": r"str|notgtr(90)?|(subtotal|partial)(resection)?",
        "biopsy": r"bx|(stereotactic|needle)?biopsy(only)?",
    }
    return _one_of("resection", text, spellings)


def parse_idh(text: str) -> str | None:
    spellings = {
        "wildtype": r"(idh[12]?)?(wt|wild(type)?|neg(ative)?|(not|non|un)mutated)",
        "mutant": r"(idh[12]?)?(mut(ant|ated|ation)?(nos)?|pos(itive)?|p?(r|arg)(132|172)[a-z]+)",
    }
    return _one_of("IDH status", text, spellings)


def parse_mgmt(text: str) -> str | None:
    """'Positive' and 1 mean methylated, as in UCSF-PDGM and BraTS 2021."""
    spellings = {
        "methylated": r"(mgmt)?(meth(ylated)?|pos(itive)?)|yes|true|1",
        "unmethylated": r"(mgmt)?((un|not|non)meth(ylated)?|neg(ative)?)|no|false|0",
    }
    return _one_of("MGMT status", text, spellings)


def parse_yes_no(text: str) -> bool | None:
    answer = _one_of("answer", text, {"yes": r"y(es)?|true|1", "no": r"no?|false|0"})
    return None if answer is None else answer == "yes"


def _one_of(title: str, text: str, spellings: dict[str, str]) -> str | None:
    if is_blank(text) or plain(text) in ("indeterminate", "nos", "nosnec", "nottested", "notdone", "pending"):
        return None
    word = plain(re.sub(r"^([01])[.,]0+$", r"\1", text.strip()))
    for value, pattern in spellings.items():
        if re.fullmatch(pattern, word):
            return value
    raise InputError(f"The {title} '{text}' is not one of {', '.join(spellings)}.")


def _or_blank(parse: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: parse("" if is_blank(text) else text)


ID_HEADINGS = (
    *("id", "patient id", "patient", "subject id", "subject", "case id", "case"),
    *(f"brats{year}id" for year in (*range(17, 26), "")),
)
CLINICAL_COLUMNS: dict[str, tuple[tuple[str, ...], Callable[[str], object]]] = {
    "name": (("name", "patient name"), str),
    "age_years": (
        ("age", "age years", "age yrs", "patient age", "age at scan years", "age at mri"),
        _or_blank(parse_age),
    ),
    "resection": (("resection", "resection status", "extent of resection", "eor"), parse_resection),
    "postoperative": (("postoperative", "postop"), parse_yes_no),
    "diagnosis": (("diagnosis",), _or_blank(str)),
    "idh": (("idh", "idh status", "idh1", "idh1 status", "idh mutation"), parse_idh),
    "mgmt": (("mgmt", "mgmt status", "mgmt value", "mgmt methylation"), parse_mgmt),
}
"""For each field of `Clinical`: the headings that a table may give it, and how its cells are read."""


def clinical_of(table: Table, row: int) -> Clinical:
    """What one row of a table says about its patient."""
    entries: dict[str, Any] = {
        field: table.cell(row, table.find(*headings), parse) for field, (headings, parse) in CLINICAL_COLUMNS.items()
    }
    return table.cell(row, None, lambda _: Clinical(**entries))
