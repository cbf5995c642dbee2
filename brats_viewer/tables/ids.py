"""Match the rows of a table with a cohort's patients."""

import re
import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.tables.clinical import ID_HEADINGS
from brats_viewer.tables.reader import Table, is_blank


class Matches(NamedTuple):
    """`rows` holds each patient's rows, which are several when an id is repeated. `strangers` are the other ids."""

    rows: dict[str, list[int]]
    strangers: list[str]


def match_rows(table: Table, ids: list[str]) -> Matches:
    """By whichever column of ids matches most. Case, separators and leading zeros count only to tell ids apart."""
    table.require(*ID_HEADINGS)
    exact, loose = set(ids), defaultdict(set)
    for each in ids:
        for spelling in (each, PurePosixPath(each).name):
            loose[_loosely(spelling)].add(each)

    def match(column: int) -> Matches:
        matches = Matches(defaultdict(list), [])
        for row, text in enumerate(table.values(column, str)):
            found = {text} if text in exact else loose.get(_loosely(text), set())
            if len(found) > 1:
                choices = " or ".join(sorted(found))
                raise InputError(f"{table.path.name}, line {table.lines[row]}: '{text}' could be {choices}. Say which.")
            if found:
                matches.rows[min(found)].append(row)
            elif not is_blank(text):
                matches.strangers.append(text)
        return matches

    columns = dict.fromkeys(column for heading in ID_HEADINGS if (column := table.find(heading)) is not None)
    return max(map(match, columns), key=lambda matches: len(matches.rows))


def _loosely(text: str) -> tuple[str, ...]:
    """A spreadsheet turns 007 into 7 or 7.0, and macOS takes the accents in a folder's name apart."""
    whole = re.sub(r"^(\d+)[.,]0+$", r"\1", unicodedata.normalize("NFKC", text))
    return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", whole.casefold()))
