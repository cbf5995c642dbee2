"""The options that bear on the survival estimate."""

import argparse

from brats_viewer.core.clinical import IDH_STATES, MGMT_STATES
from brats_viewer.survival.choice import DEFAULT_MODEL
from brats_viewer.tables.clinical import parse_idh, parse_mgmt


def add_marker_options(parser: argparse.ArgumentParser) -> None:
    """For a command about one patient: `idh` and `mgmt`, as `Clinical` takes them."""
    parser.add_argument("--idh", metavar="|".join(IDH_STATES), type=parse_idh, help="mutant withholds survival")
    parser.add_argument("--mgmt", metavar="|".join(MGMT_STATES), type=parse_mgmt, help="the MGMT promoter's status")


def add_survival_options(parser: argparse.ArgumentParser) -> None:
    """`survival_model`, `hide_survival` and `survival_in_dicom`, as `survival.library.checked_choice` takes them."""
    add_survival_model_option(parser)
    parser.add_argument("--hide-survival", action="store_true", help="leave survival out, as for a patient's copy")
    parser.add_argument("--survival-in-dicom", action="store_true", help="keep the estimate in the DICOM report too")


def add_survival_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--survival-model",
        metavar="NAME",
        default=DEFAULT_MODEL,
        help="a name from 'brats-viewer survival list', or a model's file",
    )
