"""Which column holds which fact. A heading proposes, its cells confirm, and otherwise the user is asked."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.tables.cells import CROSS, TICK, is_blank, plain, spelling
from brats_viewer.tables.reader import Table

_LEAST_SHARE_OF_CELLS = 0.25
_CELLS_LOOKED_AT = 40


@dataclass(frozen=True)
class ColumnChoices:
    """What the user says about columns.

    `mapped` has a heading for each fact's name, `ignored` the headings to pass over, and `recoded` a heading, a
    cell's text and what to read in its place.
    """

    mapped: Sequence[tuple[str, str]] = ()
    ignored: Sequence[str] = ()
    recoded: Sequence[tuple[str, str, str]] = ()

    def headings_of(self, name: str) -> list[str]:
        return [heading for mapped, heading in self.mapped if mapped == name]

    def check(self, tables: Sequence[Table]) -> None:
        """Refuses a heading that none of `tables` has."""
        present = {spelling(heading) for table in tables for heading in table.headings}
        for heading in (*(each for _, each in self.mapped), *self.ignored, *(each for each, _, _ in self.recoded)):
            if spelling(heading) not in present:
                files = ", ".join(table.path.name for table in tables)
                raise InputError(f"There is no column '{heading}' in {files}.")


NO_CHOICES = ColumnChoices()


class Reading(NamedTuple):
    """One way of giving a fact. `name` is what `--column` calls it; `headings` must match a heading's `spelling`.

    A heading that could be about anything counts only if `cells` matches the start of some cell's spelling.
    """

    name: str
    headings: str
    parse: Callable[[str], Any]
    cells: str = ""


@dataclass(frozen=True)
class Fact:
    """Something that a column can tell, by the first of `readings` that fits one.

    Any other column may be about it if `hint` is found among its heading's words, or `cells` in its cells' words.
    `resembles` is a further test of a heading's words and the cells. Two columns agree where `gist` gives the same.
    `dash_is_no` lets a column of dashes alone mean no, as pathologists write it. `unticked_is_no` does the same
    for the empty cells in a column of ticks. An `optional` fact does no harm where it stays unknown.
    """

    title: str
    readings: Sequence[Reading]
    hint: str = ""
    cells: str = ""
    resembles: Callable[[str, Sequence[str]], bool] | None = None
    gist: Callable[[Any], object] | None = lambda value: value
    optional: bool = False
    dash_is_no: bool = False
    unticked_is_no: bool = False


class Columns:
    """A table as the user's `choices` have it. It remembers which columns were read, so as to name the others."""

    def __init__(self, table: Table, choices: ColumnChoices = NO_CHOICES) -> None:
        self._headings = table.headings
        names = {spelling(heading): name for name, heading in choices.mapped}
        ignored = set(map(spelling, choices.ignored))
        spelled = [spelling(heading) for heading in self._headings]
        self._mapped = {column for column, heading in enumerate(spelled) if heading in names}
        self._ignored = {column for column, heading in enumerate(spelled) if heading in ignored}
        header = [names.get(key, heading) for key, heading in zip(spelled, table.header, strict=True)]
        displaced = {plain(header[column]) for column in self._mapped}
        for column, heading in enumerate(header):
            if column not in self._mapped and plain(heading) in displaced:
                self._ignored.add(column)
        self.table = replace(
            table,
            header=["" if column in self._ignored else heading for column, heading in enumerate(header)],
            rows=_recoded(table.rows, spelled, choices.recoded),
        )
        self._used: set[int] = set()
        self._remarks: list[str] = []

    def use(self, column: int) -> int:
        self._used.add(column)
        return column

    def find(self, *headings: str) -> int | None:
        """As `Table.find`, and the column counts as used."""
        column = self.table.find(*headings)
        return None if column is None else self.use(column)

    def require(self, *headings: str) -> int:
        return self.use(self.table.require(*headings))

    def others(self) -> list[int]:
        """The columns that are neither used nor ignored."""
        return sorted(set(range(len(self._headings))) - self._used - self._ignored)

    def giving(self, fact: Fact) -> list[tuple[int, Reading]]:
        """The columns whose headings say that they give `fact`, the one to use first."""
        found: dict[int, Reading] = {}
        for reading in fact.readings:
            for column, heading in sorted(
                enumerate(self.table.header), key=lambda each: plain(each[1]) != reading.name
            ):
                if column in self._mapped:
                    fits = heading == reading.name
                else:
                    fits = bool(re.fullmatch(reading.headings, spelling(heading)))
                    fits = fits and any(re.match(reading.cells, spelling(row[column])) for row in self.table.rows)
                if fits:
                    found.setdefault(column, reading)
        return [each for each in found.items() if each[0] in self._mapped] or list(found.items())

    def read(self, fact: Fact, rows: Collection[int] | None = None) -> list[Any]:
        """What each row says about `fact`; None where it says nothing or is not among `rows`.

        Raises `InputError` for a cell that cannot be read and for two columns that disagree.
        """
        giving = self.giving(fact)
        if not giving:
            return [None] * len(self.table.rows)
        (column, reading), *repeats = giving
        values = self._values(self.use(column), fact, reading, rows)
        if reading.name not in plain(self._headings[column]) and fact.hint:
            self._remarks.append(f"'{self._headings[column]}' is read as {reading.name}")
        if fact.gist is None or column in self._mapped:
            return values
        seconds = {other: self._values(other, fact, its, rows) for other, its in repeats}
        for other in self.others():
            if other not in seconds and fact.hint and re.search(fact.hint, _words(self.table.header[other])):
                seconds[other] = self._telling_values(other, fact, reading, rows)
        for other, theirs in seconds.items():
            for row, (first, second) in enumerate(zip(values, theirs, strict=True)):
                if second is not None and (
                    not fact.optional if first is None else fact.gist(first) != fact.gist(second)
                ):
                    one, two = (
                        f"'{self._headings[c]}' ({self.table.rows[row][c] or 'empty'})" for c in (column, other)
                    )
                    raise InputError(
                        f"{self.table.place(row)}: the columns {one} and {two} disagree on {fact.title}. "
                        f"Make them agree, or choose one with --column {reading.name}=HEADING."
                    )
        return values

    def refuse_lookalikes(self, facts: Collection[Fact]) -> None:
        """Once all else is read: stops at a column that seems to be about one of `facts`, which no column gives."""
        missing = [fact for fact in facts if not self.giving(fact)]
        for column in self.others():
            filled = (row[column] for row in self.table.rows if not is_blank(row[column]))
            cells = list(islice(filled, _CELLS_LOOKED_AT))
            for fact in missing if cells else ():
                if _looks_like(fact, _words(self.table.header[column]), cells):
                    examples = ", ".join(f"'{cell[:40]}'" for cell in list(dict.fromkeys(cells))[:3])
                    raise InputError(
                        f"{self.table.path.name}: the column '{self._headings[column]}' ({examples}) may be about "
                        f"{fact.title}, but its heading does not say how to read it. {self._remedy(column, fact)}"
                    )

    def notes(self, unnamed: Collection[str] = ()) -> list[str]:
        """What the user should know about how the table was read. Headings in `unnamed` are only counted."""
        table, notes = self.table, [*self.table.notes, *self._remarks]
        unused = [
            heading
            for column, heading in enumerate(self._headings)
            if column not in self._used and (table.header[column] or any(row[column] for row in table.rows))
        ]
        names = [heading for heading in unused if heading not in unnamed]
        if len(names) < len(unused):
            names.append(f"{len(unused) - len(names)} of the features that BraTS Viewer measures")
        if names:
            notes.append(f"columns not used: {', '.join(names)}")
        return [f"{table.path.name}: {note}." for note in dict.fromkeys(notes)]

    def _values(self, column: int, fact: Fact, reading: Reading, rows: Collection[int] | None) -> list[Any]:
        meanings = _signs(fact, {spelling(row[column]) for row in self.table.rows})
        if meanings.get("-") == "-" and fact.dash_is_no:
            self._remarks.append(f"a dash under '{self._headings[column]}' is read as negative")
        values = []
        for row, cells in enumerate(self.table.rows):
            try:
                text = meanings.get(spelling(cells[column]), cells[column])
                values.append(reading.parse(text) if rows is None or row in rows else None)
            except InputError as error:
                heading = self._headings[column]
                recode = f'Correct the cell, or say what it means with --recode "{heading}:{cells[column]}=MEANING".'
                remedy = f" {recode} {self._remedy(column, fact)}" if fact.hint else ""
                raise InputError(f"{self.table.place(row)}, column '{heading}': {error}{remedy}") from None
        return values

    def _telling_values(self, column: int, fact: Fact, reading: Reading, rows: Collection[int] | None) -> list[Any]:
        """Of a column with an unknown heading, only words that speak for themselves can be read."""
        values: list[Any] = [None] * len(self.table.rows)
        for row in range(len(values)) if rows is None else rows:
            if re.search(fact.cells, _words(cell := self.table.rows[row][column])):
                try:
                    values[row] = reading.parse(cell)
                except InputError:
                    continue
        return values

    def _remedy(self, column: int, fact: Fact) -> str:
        heading, (first, *others) = self._headings[column], dict.fromkeys(each.name for each in fact.readings)
        instead = f" (or as {', '.join(others)})" if others else ""
        return f'Read the column with --column "{first}={heading}"{instead}, or pass --ignore-column "{heading}".'


def _recoded(rows: list[list[str]], spelled: list[str], recoded: Sequence[tuple[str, str, str]]) -> list[list[str]]:
    meanings = {(spelling(heading), text.casefold()): meaning for heading, text, meaning in recoded}
    if not meanings:
        return rows
    return [
        [meanings.get((key, cell.casefold()), cell) for key, cell in zip(spelled, row, strict=True)] for row in rows
    ]


def _signs(fact: Fact, cells: set[str]) -> Mapping[str, str]:
    """What a dash, an x and an empty cell mean depends on the other cells of their column."""
    filled = {cell for cell in cells if not is_blank(cell)}
    if not fact.hint:
        return {}
    if filled in ({TICK}, {"x"}):
        return {"x": TICK, "-": CROSS, "": CROSS if fact.unticked_is_no else ""}
    if "-" in cells and (any("+" in cell for cell in filled) or (fact.dash_is_no and not filled)):
        return {"-": "-"}
    return {"-": ""}


def _looks_like(fact: Fact, heading: str, cells: Sequence[str]) -> bool:
    if (fact.hint and re.search(fact.hint, heading)) or (fact.resembles and fact.resembles(heading, cells)):
        return True
    texts = [cell for cell in cells if not cell.lstrip("-").replace(".", "").isdigit()]
    telling = [cell for cell in texts if fact.cells and re.search(fact.cells, _words(cell))]
    return len(telling) >= _LEAST_SHARE_OF_CELLS * len(cells)


@lru_cache(4096)
def _words(text: str) -> str:
    """'OS_status' and 'osStatus' are 'os status'."""
    parts = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", text)
    return " ".join(spelling(part) for part in parts if part)
