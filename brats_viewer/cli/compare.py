"""`brats-viewer compare`: a patient's visits, and the response."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from brats_viewer.cli.label_options import add_labels_option
from brats_viewer.cli.parsers import patient_parser
from brats_viewer.cli.report_options import add_letterhead_options
from brats_viewer.core.errors import InputError

if TYPE_CHECKING:
    from brats_viewer.response.comparison import Comparison

_ABOUT = """Align a patient's visits, track the lesions, and propose a response modelled on RANO 2.0.
Writes comparison.pdf and comparison.json. Dates are written as 2025-03-28."""
_WITH_STORED = ("visits", "out", "overwrite", "paper", "institution", "logo")


def main(words: list[str]) -> int:
    parser = patient_parser("compare", _ABOUT)
    add = parser.add_argument
    add("visits", metavar="VISIT", nargs="+", type=Path, help="folders or zips, oldest first; or one that holds them")
    add("--out", metavar="DIR", type=Path, required=True, help="folder to write into; made if need be")
    add("--overwrite", action="store_true", help="replace the comparison that DIR already holds")
    add("--dates", metavar="DATE,...", help="one for each visit; by default from the headers or the folders' names")
    add("--masks", metavar="FILE,...", help="a label map for each visit, instead of running the model")
    add_labels_option(parser, "those files")
    add("--name", metavar="TEXT", default="", help="the patient's name, for the report")
    add("--stored", action="store_true", help="write the patient of VISIT as it was linked and signed in the window")

    add = parser.add_argument_group(
        "treatment and condition", "What is left out is stated as not entered."
    ).add_argument
    add("--radiotherapy-end", metavar="DATE", help="its last day")
    add("--surgery", metavar="DATE", action="append", default=[], help="a resection; may be repeated")
    add("--postoperative", action="store_true", help="every visit is after a resection, whose date is not known")
    add("--biopsy", metavar="DATE", action="append", default=[])
    add("--drug", metavar="[NAME=]DATE", action="append", default=[], help="the start of one; may be repeated")
    add("--steroids", metavar="MG,...", help="dexamethasone a day at each visit, or ? where it is not known")
    add("--status", metavar="STATUS,...", help="at each visit: better, stable, worse, worse-other-cause or ?")
    add("--leptomeningeal", metavar="DATE", help="the first visit with definite leptomeningeal disease")
    add("--progression-proved", metavar="DATE", help="the visit whose growth is proved by histology or out of field")

    add = parser.add_argument_group("criteria").add_argument
    add("--criteria", metavar="2d|volume", default="2d", help="products of diameters, the default, or volumes")
    add("--mode", metavar="MODE", help="enhancing, non-enhancing or mixed; by default from the baseline")
    add("--baseline", metavar="DATE", help="the visit to judge against; by default as the treatments have it")
    add("--always-confirm", action="store_true", help="progression is preliminary at any time, as under immunotherapy")

    add = parser.add_argument_group("signing the latest visit's response").add_argument
    add("--reader", metavar="NAME")
    add("--response", metavar="CLASS", help="CR, PR, MR, SD or PD")
    add("--comment", metavar="TEXT", default="", help="needed for a class other than the proposed one")
    add_letterhead_options(parser)
    given = vars(parser.parse_args(words))
    if not given.pop("stored"):
        compare_and_tell(**given)
        return 0
    others = [name for name, value in given.items() if name not in _WITH_STORED and value != parser.get_default(name)]
    if others or len(given["visits"]) > 1:
        extra = f"--{others[0].replace('_', '-')}" if others else "further VISIT"
        raise InputError(f"--stored takes everything from the window's record, so it takes no {extra}.")
    _write_stored(**{name: given[name] for name in _WITH_STORED})
    return 0


def compare_and_tell(out: Path, **options: Any) -> None:
    from brats_viewer.workflows.comparing import compare

    _tell(compare(out=out, **options), out)


def _write_stored(visits: list[Path], out: Path, overwrite: bool, **letterhead: Any) -> None:
    from brats_viewer.export.report.style import chosen_style
    from brats_viewer.workflows.comparing import stored_patient, write_stored_comparison

    style = chosen_style(**letterhead)
    _tell(write_stored_comparison(stored_patient(visits[0]), out.expanduser(), style, overwrite), out)


def _tell(comparison: "Comparison", out: Path) -> None:
    from brats_viewer.export.comparison import COMPARISON_PDF
    from brats_viewer.text.response import console_summary

    print(*console_summary(comparison), f"Report: {out.expanduser().resolve() / COMPARISON_PDF}", sep="\n")
