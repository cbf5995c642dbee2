"""Tables as people save them: CSV with any separator, or Excel, with a title above the header and empty rows."""

import csv
import gzip
import io
import math
import re
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile, ZipFile

from brats_viewer.core.errors import InputError

LARGEST_MB = 200
_HEADER_WITHIN_ROWS = 30
_BLANKS = {"", "na", "nan", "null", "unknown", "notknown", "notavailable", "notapplicable", "missing"}
_ORDINARY = re.compile(r"-?[0-9]{1,30}(\.[0-9]*)?")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}

T = TypeVar("T")
_Line = tuple[int, list[str]]


@lru_cache(4096)
def plain(text: str) -> str:
    """Only the letters and digits, in lower case: 'Age (years)' and 'age_years' are the same."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def is_blank(text: str) -> bool:
    """Empty, a dash, or a word such as 'NA' or 'unknown'."""
    return plain(text) in _BLANKS


@dataclass(frozen=True)
class Table:
    """Every row is as long as `header`, and its cells are trimmed. `lines` number the rows as an editor does."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str | None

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
            raise InputError(f"{self.path.name} has no column '{names[0]}'. Its columns are: {heads}.")
        return column

    def cell(self, row: int, column: int | None, parse: Callable[[str], T]) -> T:
        """An absent column reads as empty. An `InputError` from `parse` is told with the cell's place."""
        try:
            return parse("" if column is None else self.rows[row][column])
        except InputError as error:
            heading = "" if column is None else f", column '{self.header[column]}'"
            raise InputError(f"{self.path.name}, line {self.lines[row]}{heading}: {error}") from None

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
    """The header is the first row with one of `headings`; in a workbook, on the first sheet that has such a row."""
    path = Path(path).expanduser()
    wanted = {plain(heading) for heading in headings}
    found = []
    try:
        for separator, lines in _readings(path):
            candidates = [line for line in islice(lines, _HEADER_WITHIN_ROWS) if wanted & set(map(plain, line[1]))]
            if candidates:
                # A line of a title, such as 'Age;all', has fewer cells than the header.
                found.append((max(candidates, key=lambda line: len(wanted & set(map(plain, line[1])))), separator))
                if separator is None:
                    return _table(path, found[0][0], lines, None)
        if not found:
            raise InputError(f"{path.name} has no header row with a column such as '{next(iter(headings))}'.")
        header, separator = max(found, key=lambda reading: len(reading[0][1]))
        return _table(path, header, dict(_readings(path))[separator], separator)
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as an .xlsx workbook.") from None
    except (OSError, EOFError, zlib.error, csv.Error, BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"Cannot read the table {path}: {getattr(error, 'strerror', None) or error}.") from error


def _readings(path: Path) -> Iterator[tuple[str | None, Iterable[_Line]]]:
    """The file split by each separator, or else each sheet of a workbook."""
    too_large = InputError(f"{path.name} holds more than {LARGEST_MB} MB, which is too much for a table of patients.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from openpyxl import load_workbook

        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_MB * 1e6:
                raise too_large
        for sheet in load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
            yield None, list(_filled(enumerate(rows, 1)))
        return
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        content = stream.read(LARGEST_MB * 1_000_000 + 1)
    if len(content) > LARGEST_MB * 1e6:
        raise too_large
    text = content.decode("utf-8-sig")
    for separator in ",;\t|":
        yield separator, _filled(_split(text, separator))


def _split(text: str, separator: str) -> Iterator[_Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _filled(lines: Iterable[_Line]) -> Iterator[_Line]:
    for number, row in lines:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield number, cells


def _table(path: Path, header: _Line, lines: Iterable[_Line], separator: str | None) -> Table:
    start, names = header
    body = [(number, cells) for number, cells in lines if number > start and cells != names]
    for number, cells in body:
        if separator and any(cells[len(names) :]):
            raise InputError(f"{path.name}, line {number}: there are more cells than the header's {len(names)}.")
    rows = [(cells + [""] * (len(names) - len(cells)))[: len(names)] for _, cells in body]
    return Table(path, names, rows, [number for number, _ in body], separator)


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
