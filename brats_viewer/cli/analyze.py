"""`brats-viewer analyze`: one patient, without a window."""

from pathlib import Path
from typing import Any

from brats_viewer.cli.label_options import add_labels_option
from brats_viewer.cli.parsers import PATIENT_HELP, add_scan_choices, patient_parser
from brats_viewer.cli.report_options import add_clinical_options, add_pyradiomics_option, add_style_options
from brats_viewer.cli.survival_options import add_survival_options


def main(words: list[str]) -> int:
    parser = patient_parser("analyze", "Write the mask, features, result.json and PDF report of one patient.")
    add = parser.add_argument
    add("patient", metavar="PATIENT", type=Path, help=PATIENT_HELP)
    add("--out", metavar="DIR", type=Path, required=True, help="folder to write into; made if need be")
    add("--overwrite", action="store_true", help="replace the results that DIR already holds")
    add_clinical_options(parser)
    add(
        "--mask",
        metavar="FILE",
        type=Path,
        help="measure this label map, DICOM segmentation or RTSTRUCT instead of running the model",
    )
    add_labels_option(parser, "that file")
    add(
        "--series-values",
        metavar="SERIES",
        action="append",
        default=[],
        help="report each compartment's values in another series, named by words of its title, such as ADC; repeatable",
    )
    add_survival_options(parser)
    add_pyradiomics_option(parser)
    add_style_options(parser)
    add_scan_choices(parser)
    analyze_and_tell(**vars(parser.parse_args(words)))
    return 0


def analyze_and_tell(out: Path, **options: Any) -> None:
    from brats_viewer.export.folder import REPORT
    from brats_viewer.text import results as results_text
    from brats_viewer.workflows.analysis import analyze

    results = analyze(out=out, **options)
    print(*results_text.console_summary(results), f"Report: {out.expanduser().resolve() / REPORT}", sep="\n")
