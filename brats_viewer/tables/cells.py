"""Single cells, as people type them."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from brats_viewer.core.errors import InputError

TICK, CROSS = "✓", "✗"
_SIGNS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("✔☑☒✅√🗸", TICK)
    | dict.fromkeys("✘❌☐", CROSS)
    | {"≥": ">", "≤": "<", "±": "+-"}
)
_BLANK = re.compile(r"-*|\?+|na|<na>|nan|null|unknown|not(known|available|applicable)|missing")
_UNDECIDED = re.compile(r"indeterminate|nos|nosnec|nottested|notdone|pending")


@lru_cache(4096)
def plain(text: str) -> str:
    """Only the letters and digits, in lower case: 'Age (years)' and 'age_years' are the same."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(4096)
def spelling(text: str) -> str:
    """As `plain`, but without accents and with every sign that has a meaning: 'IDH1 (–)' is 'idh1-'."""
    folded = unicodedata.normalize("NFKD", text.strip()).casefold().translate(_SIGNS)
    whole = re.sub(r"^(-?\d+)[.,]0+$", r"\1", folded)
    joined = re.sub(r"(?<=\w)\s*-\s*(?=\w)|[.,](?!\d)", "", whole)
    return "".join(c for c in joined if c.isalnum() or c in "-?%.," or unicodedata.category(c) in ("Sm", "So"))


def is_blank(text: str) -> bool:
    """Empty, a dash, or a word such as 'NA' or 'unknown'."""
    return not text[-1:].isdigit() and bool(_BLANK.fullmatch(spelling(text)))


def one_of(title: str, text: str, spellings: Mapping[str, str]) -> str | None:
    """The value that a cell names, or None where it says nothing.

    `title` names the fact in an error. `spellings` has a pattern for each value, which the whole of the cell's
    `spelling` must match.
    """
    for value, pattern in spellings.items():
        if re.fullmatch(pattern, spelling(text)):
            return value
    if is_blank(text) or _UNDECIDED.fullmatch(spelling(text)):
        return None
    raise InputError(f"The {title} '{text}' is not one of {', '.join(spellings)}.")


YES = rf"y|yes|true|1|{TICK}|ja|oui|si|wahr|vrai"
NO = rf"n|no|false|0|{CROSS}|nein|non|falsch|faux"


def parse_yes_no(text: str) -> bool | None:
    answer = one_of("answer", text, {"yes": rf"{YES}|\+", "no": f"{NO}|-"})
    return None if answer is None else answer == "yes"
