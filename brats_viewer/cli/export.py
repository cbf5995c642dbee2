"""`brats-viewer export`: a case as it was left in the window."""

import argparse
from functools import partial
from pathlib import Path

from brats_viewer.cli.model_options import chosen_model
from brats_viewer.cli.parsers import PATIENT_HELP, SEQUENCES, add_scan_choices, patient_parser
from brats_viewer.cli.report_options import add_clinical_options, add_style_options, style_of
from brats_viewer.cli.survival_options import add_survival_options
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.label_schemes import OWN_SCHEME, SCHEMES, scheme_key

_ABOUT = """Export a patient's stored case, with the reader's corrections, entries and sign-off.
Where no outline is stored, the model is run. Nothing stored is changed."""
_DESTINATIONS = {
    "out": ("DIR", "the files that 'analyze' writes"),
    "pdf": ("FILE", "the report"),
    "nifti": ("FILE", "the mask, as .nii.gz or .nii"),
    "csv": ("FILE", "the features"),
    "json": ("FILE", "the features"),
    "stl": ("DIR", "a mesh for each compartment, the core and the whole tumour"),
    "png": ("FILE", "one pane"),
    "dicom": ("DIR", "segmentation, volumes, diameters and report, when the T1c is DICOM"),
    "rtstruct": ("FILE", "contours for radiotherapy, unapproved, when the T1c is DICOM"),
    "slices": ("DIR", "DICOM colour slices with the outline burnt in, when the T1c is DICOM"),
}


def main(words: list[str]) -> int:
    arguments = _parser().parse_args(words)
    wanted = {kind: path.expanduser().absolute() for kind in _DESTINATIONS if (path := getattr(arguments, kind))}
    if not wanted:
        raise InputError(f"Say what to export, with {', '.join(f'--{kind}' for kind in _DESTINATIONS)}.")
    for option, kind in {
        "labels": "nifti",
        "on_t1c": "nifti",
        "plane": "png",
        "sequence": "png",
        "slice": "png",
        "margin": "rtstruct",
    }.items():
        if getattr(arguments, option) is not None and kind not in wanted:
            raise InputError(f"--{option.replace('_', '-')} needs --{kind}.")
    _export(arguments, wanted)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = patient_parser("export", _ABOUT)
    parser.add_argument("patient", metavar="PATIENT", type=Path, help=PATIENT_HELP)
    add = parser.add_argument_group("what to export", "Give one or more.").add_argument
    for kind, (metavar, text) in _DESTINATIONS.items():
        add(f"--{kind}", metavar=metavar, type=Path, help=text)
    add("--overwrite", action="store_true", help="replace files that exist")
    add("--labels", metavar="SCHEME", type=scheme_key, choices=SCHEMES, help=f"for --nifti: {', '.join(SCHEMES)}")
    add(
        "--on-t1c", action="store_true", default=None, help="for --nifti: on the T1c's own grid instead of the 1 mm one"
    )
    add("--plane", type=str.lower, choices=("axial", "coronal", "sagittal", "3d"), help="for --png")
    add("--sequence", type=str.lower, choices=SEQUENCES, help="for --png")
    add("--slice", metavar="NUMBER", type=int, help="for --png, as the window counts; by default through the tumour")
    add("--margin", metavar="MM", type=float, help="for --rtstruct: also the GTV with this margin, inside the brain")
    add_clinical_options(parser)
    add_survival_options(parser)
    parser.set_defaults(survival_model=None)
    add_style_options(parser)
    add_scan_choices(parser)
    return parser


def _export(given: argparse.Namespace, wanted: dict[str, Path]) -> None:
    from brats_viewer.case.results import compute_results
    from brats_viewer.core.segmentation import Segmentation
    from brats_viewer.export.formats import Export, Request
    from brats_viewer.intake.identify.assign import choice_of
    from brats_viewer.runtime.stopwatch import Stopwatch
    from brats_viewer.segmentation.pipeline import segment
    from brats_viewer.survival.library import checked_choice
    from brats_viewer.text import results as results_text
    from brats_viewer.text.sign_off import sign_off_notes
    from brats_viewer.workflows.dicom_objects import lineage_of
    from brats_viewer.workflows.opening import load_study
    from brats_viewer.workflows.preparing import Entries, Stored, prepared_case

    entries = (given.name, given.age, given.resection, given.postoperative, given.diagnosis, given.idh, given.mgmt)
    clinical, options, stopwatch = Clinical(*entries), chosen_model(given), Stopwatch()
    scheme = SCHEMES[given.labels or OWN_SCHEME.name]
    picture = (given.plane, given.sequence, given.slice)
    request = Request(wanted, style_of(given), scheme, bool(given.on_t1c), *picture, margin_mm=given.margin or 0)
    choice = choice_of(given.study, *(getattr(given, sequence) for sequence in SEQUENCES), align=given.align)
    model = checked_choice(given.survival_model, hidden=False).model if given.survival_model else None
    study = load_study(given.patient, choice, stopwatch=stopwatch)
    request.check(study, study.input_files, given.overwrite)

    def outline() -> Segmentation:
        print("No outline is stored for this patient, so the model is run.")
        return segment(study, options)

    entered = Entries(clinical, model, given.hide_survival or None, given.survival_in_dicom)
    case = prepared_case(study, Stored.EVERYTHING, outline, entered, stopwatch)
    compute = partial(compute_results, stopwatch=stopwatch)
    export = Export(case.snapshot(), request, compute, stopwatch=stopwatch, lineage_of=lineage_of)
    written = export.write(given.overwrite)
    print(results_text.segmentation_status(export.results))
    notes = [*case.notes, *sign_off_notes(export.results), *export.notes()]
    print(*(f"Note: {note}" for note in notes), *(f"Saved {path}" for path in written), sep="\n")
