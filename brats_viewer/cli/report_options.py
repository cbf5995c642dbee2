"""The options that the commands which write results share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from brats_viewer.cli.survival_options import add_marker_options
from brats_viewer.core.clinical import RESECTIONS
from brats_viewer.export.report.style import PAPERS, ReportStyle, chosen_style
from brats_viewer.tables.clinical import parse_age


def add_clinical_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--age", metavar="YEARS", type=parse_age, help="overrides the DICOM header; with no age, survival is withheld")
    add(
        "--resection", type=str.lower, choices=RESECTIONS, help="gross total, subtotal or biopsy; planned or done since"
    )
    add("--name", metavar="TEXT", default="", help="the patient's name, for the report")
    text = "whether the scan was made after surgery, which withholds survival; overrides the stored case and the id"
    add("--postoperative", action=argparse.BooleanOptionalAction, help=text)
    add("--diagnosis", metavar="TEXT", default="", help="anything but glioblastoma withholds survival")
    add_marker_options(parser)


def add_pyradiomics_option(parser: argparse.ArgumentParser) -> None:
    text = "also run this pyradiomics parameter file, into features_pyradiomics.csv"
    parser.add_argument("--pyradiomics-params", metavar="FILE", type=Path, help=text)


def add_letterhead_options(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Returns what adds a further option to their group."""
    add = parser.add_argument_group("the report", "Its look defaults to the window's.").add_argument
    add("--paper", type=str.lower, choices=PAPERS)
    add("--institution", metavar="TEXT")
    add("--logo", metavar="FILE", type=Path, help="PNG or JPEG")
    return add


def add_style_options(parser: argparse.ArgumentParser) -> None:
    add = add_letterhead_options(parser)
    add("--appendix", action=argparse.BooleanOptionalAction, help="whether the radiomics values are printed at the end")
    add("--deidentify", action="store_true", help="leave out names, ids, dates, free text and the face")


def style_of(arguments: argparse.Namespace) -> ReportStyle:
    return chosen_style(
        arguments.paper, arguments.institution, arguments.logo, arguments.deidentify, arguments.appendix
    )
