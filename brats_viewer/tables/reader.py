"""Tables as people save them: CSV with any separator, or Excel, with a title above the header and empty rows."""

import csv
import gzip
import io
import math
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile, ZipFile

from brats_viewer.core.errors import InputError
from brats_viewer.tables.cells import is_blank, plain

LARGEST_MB = 200
_HEADER_WITHIN_ROWS = 30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_END = "\ue000"
_ORDINARY = re.compile(r"-?[0-9]{1,30}(\.[0-9]*)?")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}

T = TypeVar("T")
_Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """Every row is as long as `header`, and its cells are trimmed. `lines` number the rows as an editor does.

    `notes` tell what else the file holds, which was not read.
    """

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str | None
    notes: tuple[str, ...] = ()

    @property
    def headings(self) -> list[str]:
        """`header`, with a name for each column that has none."""
        return [heading or f"column {number}" for number, heading in enumerate(self.header, 1)]

    def place(self, row: int) -> str:
        return f"{self.path.name}, line {self.lines[row]}"

    def find(self, *names: str) -> int | None:
        """The column headed by the first of `names` that the table has, whatever its case and punctuation."""
        for name in names:
            columns = self._columns.get(plain(name), [])
            if any(row[column] != row[columns[0]] for column in columns[1:] for row in self.rows):
                raise InputError(f"{self.path.name} has two columns headed '{name}'. Remove or rename one.")
            if columns:
                return columns[0]
        return None

    def require(self, *names: str) -> int:
        column = self.find(*names)
        if column is None:
            heads = ", ".join(self.header[:12]) + (", …" if len(self.header) > 12 else "")
            raise InputError(
                f"{self.path.name} has no column '{names[0]}'. Its columns are: {heads}. "
                f"If one of them holds it, pass --column {names[0]}=HEADING."
            )
        return column

    def cell(self, row: int, column: int | None, parse: Callable[[str], T]) -> T:
        """An absent column reads as empty. An `InputError` from `parse` is told with the cell's place."""
        try:
            return parse("" if column is None else self.rows[row][column])
        except InputError as error:
            heading = "" if column is None else f", column '{self.header[column]}'"
            raise InputError(f"{self.place(row)}{heading}: {error}") from None

    def values(self, column: int | None, parse: Callable[[str], T]) -> list[T]:
        return [self.cell(row, column, parse) for row in range(len(self.rows))]

    def number_parser(self, column: int | None) -> Callable[[str], float | None]:
        """Whether '15,443' is fifteen or fifteen thousand is settled by the column's other cells, then the table's."""
        cells = [] if column is None else [row[column] for row in self.rows]
        mark = _decimal_mark(cells)
        if mark is None and any("," in cell or "." in cell for cell in cells):
            mark = self._decimal_mark
        if mark is None and self.separator != ";" and not any("," in cell for cell in cells):
            mark = "."
        return lambda text: _number(text, mark)

    def numbers(self, column: int | None) -> list[float | None]:
        return self.values(column, self.number_parser(column))

    def holds_numbers(self, column: int) -> bool:
        """Whether most of its first filled cells look like numbers."""
        cells = list(islice((row[column] for row in self.rows if not is_blank(row[column])), 20))
        return not cells or 2 * sum(any(_read(cell, mark) is not None for mark in ".,") for cell in cells) > len(cells)

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.header):
            columns.setdefault(plain(name), []).append(column)
        return columns

    @cached_property
    def _decimal_mark(self) -> str | None:
        # A workbook's numeric cells have a point whatever its text cells have.
        return self.separator and _decimal_mark(cell for row in self.rows for cell in row)


def read_table(path: Path | str, headings: Collection[str]) -> Table:
    """Read the CSV file or workbook at `path`.

    The header is the row near the top with most of `headings`; in a workbook, on the first sheet that has one.
    """
    path = Path(path).expanduser()
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _from_workbook(path, headings)
        return _from_text(path, headings)
    except (OSError, EOFError, zlib.error, BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"Cannot read the table {path}: {getattr(error, 'strerror', None) or error}.") from error


def _from_workbook(path: Path, headings: Collection[str]) -> Table:
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        _check_size(path, sum(entry.file_size for entry in archive.infolist()))
    sheets = {}
    for sheet in load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()
        rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
        if lines := list(_filled(enumerate(rows, 1))):
            sheets[sheet.title] = lines
    for title, lines in sheets.items():
        if header := _header(lines, headings):
            start, names = header
            width = max(len(cells) for _, cells in lines)
            table = _table(path, (start, names + [""] * (width - len(names))), lines, None)
            if others := ", ".join(other for other in sheets if other != title):
                return replace(table, notes=(*table.notes, f"only the sheet {title} is read, and not {others}"))
            return table
    raise _no_header(path, headings)


def _from_text(path: Path, headings: Collection[str]) -> Table:
    from charset_normalizer import from_bytes

    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        content = stream.read(LARGEST_MB * 1_000_000 + 1)
    _check_size(path, len(content))
    decodings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not decodings:
        raise InputError(f"{path.name} is not text that can be read. Save it as 'CSV UTF-8' or as an .xlsx workbook.")
    text = str(min(decodings, key=lambda each: _ENCODINGS.index(each.encoding)))  # its own best garbles a lone tick
    headers = {mark: header for mark in ",;\t|" if (header := _header(_filled(_split(text, mark)), headings))}
    if not headers:
        raise _no_header(path, headings)
    # A line of a title, such as 'Age;all', has fewer cells than the header.
    separator = max(headers, key=lambda mark: len(headers[mark][1]))
    # A quotation mark that is never closed swallows this last line too.
    *lines, (last, end) = _filled(_split(f"{text}\n{_END}", separator))
    width = len(headers[separator][1])
    swallowing = [number for number, cells in lines if any(_holds_rows(cell, separator, width) for cell in cells)]
    if swallowing or end != [_END]:
        raise InputError(
            f"{path.name}, line {min(swallowing, default=last)}: a quotation mark opens a cell and is not closed on "
            "that line, which hides the rows after it. Close or remove it."
        )
    return _table(path, headers[separator], lines, separator)


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_MB * 1e6:
        raise InputError(f"{path.name} holds more than {LARGEST_MB} MB, which is too much for a table of patients.")


def _header(lines: Iterable[_Line], headings: Collection[str]) -> _Line | None:
    wanted = {plain(heading) for heading in headings}

    def matches(line: _Line) -> int:
        return len(wanted & set(map(plain, line[1])))

    return max(filter(matches, islice(lines, _HEADER_WITHIN_ROWS)), key=matches, default=None)


def _no_header(path: Path, headings: Collection[str]) -> InputError:
    name = next(iter(headings))
    return InputError(
        f"{path.name} has no header row with a column such as '{name}'. "
        "If the ids have another heading, pass --column id=HEADING."
    )


def _split(text: str, separator: str) -> Iterator[_Line]:
    """Each row, with the line that it begins on."""
    reader, number = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except csv.Error:  # a cell past the module's limit, as an open quotation mark makes in a long file
        yield number, ["?"]


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a cell of several lines is rather the rows between two stray quotation marks."""
    return ("\n" in cell or "\r" in cell) and cell.count(separator) >= width - 1


def _filled(lines: Iterable[_Line]) -> Iterator[_Line]:
    for number, row in lines:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield number, cells


def _table(path: Path, header: _Line, lines: list[_Line], separator: str | None) -> Table:
    start, names = header
    body = [(number, cells) for number, cells in lines if number > start and cells != names[: max(len(cells), 2)]]
    for number, cells in body:
        if any(cells[len(names) :]):
            raise InputError(f"{path.name}, line {number}: there are more cells than the header's {len(names)}.")
    rows = [(cells + [""] * (len(names) - len(cells)))[: len(names)] for _, cells in body]
    # A title fills a cell or two; a line that fills more may be a patient's.
    above = [str(number) for number, cells in lines if number < start and sum(map(bool, cells)) > 2]
    notes = (f"lines above the header are not read: {', '.join(above)}",) if above else ()
    return Table(path, names, rows, [number for number, _ in body], separator, notes)


def _number(text: str, mark: str | None) -> float | None:
    if mark == "." and _ORDINARY.fullmatch(text):
        return float(text)
    if is_blank(text):
        return None
    readings = {_read(text, candidate) for candidate in mark or ".,"} - {None}
    if len(readings) > 1:
        raise InputError(f"'{text}' may have decimals or thousands. Write numbers without a thousands separator.")
    if not readings:
        raise InputError(f"'{text}' is not a number.")
    return readings.pop()


def _read(text: str, mark: str) -> float | None:
    """The number that `text` is if `mark` is the decimal mark."""
    digits = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text).replace("−", "-")
    other = "," if mark == "." else "."
    if "_" in digits or (other in digits and not _GROUPED[mark].fullmatch(digits)):
        return None
    try:
        value = float(digits.replace(other, "").replace(mark, "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _decimal_mark(cells: Iterable[str]) -> str | None:
    """From the first cell that only one mark makes a number of."""
    for cell in cells:
        marks = [mark for mark in ".," if _read(cell, mark) is not None] if "," in cell or "." in cell else []
        if len(marks) == 1:
            return marks[0]
    return None
