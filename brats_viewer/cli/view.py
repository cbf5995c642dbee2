"""`brats-viewer [PATIENT]`: the window."""

from pathlib import Path

from brats_viewer import __version__
from brats_viewer.cli.model_options import chosen_model
from brats_viewer.cli.parsers import PATIENT_HELP, SEQUENCES, add_scan_choices, patient_parser
from brats_viewer.core.errors import InputError
from brats_viewer.runtime import display

_OVERVIEW = """Outline, measure and report gliomas on MRI. Research software, not a medical device.

  brats-viewer [PATIENT]                   open the window
  brats-viewer demo                        try it on a synthetic patient
  brats-viewer analyze PATIENT --out DIR   write the mask, features and report without a window
  brats-viewer batch COHORT --out DIR      the same for every patient in a folder, with one table
  brats-viewer compare VISIT... --out DIR  what has changed between visits, and the response
  brats-viewer export PATIENT ...          export a case as it was left in the window
  brats-viewer pacs ...                    find and fetch studies on a PACS, and send results to it
  brats-viewer models ...                  list, fetch and import segmentation models
  brats-viewer segmentation ...            train and evaluate them
  brats-viewer survival ...                train, evaluate and apply survival models
  brats-viewer doctor                      tell what was found on this computer

Each command has its own --help."""


def main(words: list[str]) -> int:
    parser = patient_parser("", _OVERVIEW)
    parser.add_argument("patient", metavar="PATIENT", type=Path, nargs="?", help=PATIENT_HELP)
    parser.add_argument("--version", action="version", version=f"BraTS Viewer {__version__}")
    add_scan_choices(parser)
    arguments = parser.parse_args(words)
    from brats_viewer.intake.identify.assign import choice_of
    from brats_viewer.intake.identify.survey import locate

    if arguments.patient:
        locate(arguments.patient)
    if obstacle := display.window_obstacle():
        raise InputError(f"{obstacle}\n'brats-viewer analyze' works without a window.")
    from brats_viewer.ui.application import run

    choice = choice_of(
        arguments.study, *(getattr(arguments, sequence) for sequence in SEQUENCES), align=arguments.align
    )
    return run(chosen_model(arguments), arguments.patient, choice)
