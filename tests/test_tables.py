import gzip

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brats_viewer import Clinical, InputError
from brats_viewer.tables import reader
from brats_viewer.tables.clinical import parse_idh, parse_mgmt, parse_resection, read_clinical
from brats_viewer.tables.columns import Columns
from brats_viewer.tables.ids import ID_HEADINGS
from brats_viewer.tables.reader import read_table
from brats_viewer.tables.writer import csv_bytes


def table_of(folder, text, name="table.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(folder / name, ID_HEADINGS)


@pytest.mark.parametrize(
    "text",
    [
        "id,age,volume\nA,60.5,15443\nB,NA,2.25\n",
        "\ufeffID;Age (years);Volume\r\nA;60,5;15.443\r\n;;\r\nB;;2,25\r\n",
        "Our patients, 2024\n\n Patient ID \tAGE\tvolume\t\nA\t60.5\t15 443\nB\t-\t2.25\n\n",
        'sep=,\nid, age, volume\nA, "60,5", "15,443.0"\nid, age, volume\nB, n/a, 2.25',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = table_of(tmp_path, text)
    assert table.values(table.require(*ID_HEADINGS), str) == ["A", "B"]
    assert read_clinical(Columns(table)) == [Clinical(age_years=60.5), Clinical()]
    assert table.numbers(table.find("volume")) == [15443, 2.25]


def test_a_workbook_and_a_gzip_file(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Cohort"], [], [None, "ID", "Volume"], [None, 7, 15.443]):
        sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    zipped = table_of(tmp_path, gzip.compress(b"id,volume\n7,15.443"), "table.csv.gz")
    for table in (read_table(tmp_path / "table.xlsx", ID_HEADINGS), zipped):
        assert (table.values(table.find("id"), str), table.numbers(table.find("volume"))) == (["7"], [15.443])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,volume\nA,"15,443"', "line 2, column 'volume': '15,443' may have decimals or thousands"),
        ("id,volume\nA,60,5", "line 2: there are more cells"),
        ("id,volume\nA,inf", "not a number"),
        ("id,volume,Volume\nA,1,2", "two columns"),
        ("id,size\nA,1", "no column 'volume'"),
        ("", "no header row"),
        (b"\x81\x8d\x90", "CSV UTF-8"),
        ("id,volume\nA,+", "not a number"),
        ('id,volume,note\nA,1,ok\nB,2,"big\nC,3', "line 3: a quotation mark"),
        ('id,volume,note\nA,1,"big\nB,2,5 cm"\nC,3,ok', "line 2: a quotation mark"),
        pytest.param('id,volume\nA,"1\n' + "B,2\n" * 40_000, "line 2: a quotation mark", id="long"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table = table_of(tmp_path, text)
        table.numbers(table.require("volume"))


def test_a_damaged_or_huge_file_is_refused(tmp_path, monkeypatch):
    for name in ("table.xlsx", "table.csv.gz"):
        with pytest.raises(InputError, match="Cannot read"):
            table_of(tmp_path, "id\nA", name)
    monkeypatch.setattr(reader, "LARGEST_MB", 1)
    with pytest.raises(InputError, match="more than 1 MB"):
        table_of(tmp_path, gzip.compress(b"id\n" * 400_000), "table.csv.gz")


def test_written_text_cannot_run_as_a_formula():
    assert csv_bytes([["=1+1", "@A", -1.5, None, "a,b"]]) == b"'=1+1,'@A,-1.5,,\"a,b\"\n"


def test_clinical_spellings():
    resections = ("GTR", "GTR>90%", "not GTR>90%", "Sub-total", "Biopsy only", "NA")
    assert list(map(parse_resection, resections)) == ["gtr", "gtr", "str", "str", "biopsy", None]
    idh = ("Wild-type", "IDH1 p.R132H", "mutated (NOS)", "not mutated", "NOS/NEC")
    assert list(map(parse_idh, idh)) == ["wildtype", "mutant", "mutant", "wildtype", None]
    mgmt = ("positive", "Unmethylated", "1.0", "Indeterminate")
    assert list(map(parse_mgmt, mgmt)) == ["methylated", "unmethylated", "methylated", None]
    with pytest.raises(InputError, match="not one of gtr"):
        parse_resection("debulking")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@given(names=st.lists(st.from_regex(r"[A-ZÅÉÖ][a-zäöüßéèçñøå\u2019]{1,9}", fullmatch=True), min_size=1, max_size=4))
def test_excels_encodings(tmp_path_factory, encoding, names):
    text = "id\tname\r\n" + "".join(f"{number}\t{name}\r\n" for number, name in enumerate(names))
    table = table_of(tmp_path_factory.getbasetemp(), text.encode(encoding))
    assert table.values(table.find("name"), str) == names


def test_a_cell_may_have_several_lines_and_what_is_not_read_is_noted(tmp_path):
    table = table_of(tmp_path, 'Z,70,early\nid,age,note\nA,60,"one,\ntwo"\nB,61,5" cyst\n')
    assert (table.rows, table.lines) == ([["A", "60", "one,\ntwo"], ["B", "61", '5" cyst']], [3, 5])
    assert table.notes == ("lines above the header are not read: 1",)
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("2024")):
        sheet.append(["id"])
        sheet.append(["A", "metastasis"])
    book.save(tmp_path / "table.xlsx")
    notes = " ".join(Columns(read_table(tmp_path / "table.xlsx", ID_HEADINGS)).notes())
    assert "and not 2024" in notes
    assert "column 2" in notes
