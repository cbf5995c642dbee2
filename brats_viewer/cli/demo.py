"""`brats-viewer demo`: the synthetic patient."""

import sys
import tempfile
from pathlib import Path

from brats_viewer.cli.analyze import analyze_and_tell
from brats_viewer.cli.model_options import chosen_model
from brats_viewer.cli.parsers import patient_parser
from brats_viewer.runtime import display


def main(words: list[str]) -> int:
    parser = patient_parser("demo", "Run a generated, synthetic patient through the real pipeline.")
    parser.add_argument("--out", metavar="DIR", type=Path, help="write the results here instead of opening the window")
    arguments = parser.parse_args(words)
    if arguments.out is None:
        obstacle = display.window_obstacle()
        if obstacle is None:
            from brats_viewer.ui.application import run

            return run(chosen_model(arguments), demo=True)
        print(f"{obstacle}\nWriting the report instead.", file=sys.stderr)
        arguments.out = Path(tempfile.mkdtemp(prefix="brats-viewer-demo-"))
    from brats_viewer.demo import DEMO_CLINICAL, demo_folder

    with demo_folder() as folder:
        analyze_and_tell(patient=folder, name=DEMO_CLINICAL.name, age=DEMO_CLINICAL.age_years, **vars(arguments))
    return 0
