"""What the commands' parsers share."""

import argparse

from brats_viewer.cli.model_options import add_model_options

PATIENT_HELP = "folder or zip with one patient's T1, T1c, T2 and FLAIR: DICOM, NIfTI, NRRD or MetaImage"
SEQUENCES = ("t1", "t1c", "t2", "flair")


def command_parser(command: str, description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        f"brats-viewer {command}".strip(), description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def patient_parser(command: str, description: str) -> argparse.ArgumentParser:
    """For a command that may segment."""
    parser = command_parser(command, description)
    add_model_options(parser)
    return parser


def study_number(text: str) -> int | tuple[int, ...]:
    numbers = tuple(int(part) for part in text.split(","))
    return numbers[0] if len(numbers) == 1 else numbers


def add_scan_choices(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing scans", "SERIES is a file, a DICOM folder or series number, or 'none'.")
    group.add_argument(
        "--study",
        metavar="NUMBER",
        type=study_number,
        help="which one, of several patients or examinations; 1,2 joins two",
    )
    for sequence in SEQUENCES:
        group.add_argument(f"--{sequence}", metavar="SERIES")
    group.add_argument(
        "--align",
        metavar="SEQUENCE=HOW",
        action="append",
        type=lambda text: text.partition("=")[::2],
        help="overrule the registration of t1, t2 or flair: accept, headers, or a move in mm to the right, front "
        "and top such as flair=2,0,-1.5, which three turns in degrees may follow",
    )
