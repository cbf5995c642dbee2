"""The options that say how to read a table's columns."""

import argparse
import re

from brats_viewer.survival.inputs import FOCI, VOLUME_HEADINGS
from brats_viewer.tables.clinical import CLINICAL_FACTS
from brats_viewer.tables.columns import ColumnChoices
from brats_viewer.tables.outcomes import OUTCOME_FACTS

_NAMES = (
    "id",
    *(reading.name for fact in (*CLINICAL_FACTS, *OUTCOME_FACTS) for reading in fact.readings),
    "cohort",
    *(heading for headings in VOLUME_HEADINGS.values() for heading in headings),
    FOCI,
    "multifocal",
)


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the table's columns", "Each option may be given several times.")
    for option, metavar, parse, text in (
        ("--column", "FACT=HEADING", _mapping, f"read that column as one of: {', '.join(_NAMES)}"),
        ("--ignore-column", "HEADING", str, "pass over that column"),
        ("--recode", "HEADING:TEXT=MEANING", _recoding, "read such a cell as MEANING: 'Surgery:debulking=str'"),
    ):
        group.add_argument(option, metavar=metavar, type=parse, action="append", default=[], help=text)


def column_choices(arguments: argparse.Namespace) -> ColumnChoices:
    return ColumnChoices(arguments.column, arguments.ignore_column, arguments.recode)


def _mapping(text: str) -> tuple[str, str]:
    name, _, heading = (part.strip() for part in text.partition("="))
    if name.lower() not in _NAMES or not heading:
        raise argparse.ArgumentTypeError(f"'{text}' is not FACT=HEADING, with one of {', '.join(_NAMES)}")
    return name.lower(), heading


def _recoding(text: str) -> tuple[str, str, str]:
    if not (parts := re.fullmatch(r"([^:]+):(.*)=([^=]*)", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not HEADING:TEXT=MEANING")
    return parts[1].strip(), parts[2].strip(), parts[3].strip()
