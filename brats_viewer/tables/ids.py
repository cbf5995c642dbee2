"""Match the rows of a table with a cohort's patients."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.tables.cells import is_blank
from brats_viewer.tables.columns import ColumnChoices, Columns
from brats_viewer.tables.reader import Table, read_table

ID_HEADINGS = (
    *("id", "patient id", "patient", "subject id", "subject", "case id", "case"),
    *(f"brats{year}id" for year in (*range(17, 26), "")),
)


class Matches(NamedTuple):
    """`rows` holds each patient's rows, which are several when an id is repeated.

    `strangers` are the other rows' ids, or their lines where they have none. `column` is the one that was matched.
    """

    rows: dict[str, list[int]]
    strangers: list[str]
    column: int


def read_patient_tables(paths: Sequence[Path], choices: ColumnChoices) -> list[Columns]:
    """The tables at `paths`, each with a column of ids, as the user's `choices` have them."""
    tables = [read_table(path, [*choices.headings_of("id"), *ID_HEADINGS]) for path in paths]
    choices.check(tables)
    return [Columns(table, choices) for table in tables]


def match_rows(table: Table, ids: list[str]) -> Matches:
    """By whichever column of ids matches most. Case, separators and leading zeros count only to tell ids apart."""
    table.require(*ID_HEADINGS)
    exact, loose = set(ids), defaultdict(set)
    for each in ids:
        for spelling in (each, PurePosixPath(each).name):
            loose[_loosely(spelling)].add(each)

    def match(column: int) -> Matches:
        matches = Matches(defaultdict(list), [], column)
        for row, text in enumerate(table.values(column, str)):
            found = {text} if text in exact else loose.get(_loosely(text), set())
            if len(found) > 1:
                choices = " or ".join(sorted(found))
                raise InputError(f"{table.place(row)}: '{text}' could be {choices}. Say which.")
            if found:
                matches.rows[min(found)].append(row)
            else:
                matches.strangers.append(f"(none, line {table.lines[row]})" if is_blank(text) else text)
        return matches

    columns = dict.fromkeys(column for heading in ID_HEADINGS if (column := table.find(heading)) is not None)
    return max(map(match, columns), key=lambda matches: len(matches.rows))


def _loosely(text: str) -> tuple[str, ...]:
    """A spreadsheet turns 007 into 7 or 7.0, and macOS takes the accents in a folder's name apart."""
    whole = re.sub(r"^(\d+)[.,]0+$", r"\1", unicodedata.normalize("NFKC", text))
    return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", whole.casefold()))
