"""`brats-viewer demo`: the synthetic patient."""

import sys
import tempfile
from pathlib import Path

from brats_viewer.cli.analyze import analyze_and_tell
from brats_viewer.cli.compare import compare_and_tell
from brats_viewer.cli.model_options import chosen_model
from brats_viewer.cli.parsers import patient_parser
from brats_viewer.runtime import display


def main(words: list[str]) -> int:
    parser = patient_parser("demo", "Run a generated, synthetic patient through the real pipeline.")
    parser.add_argument("--out", metavar="DIR", type=Path, help="write the results here instead of opening the window")
    parser.add_argument("--follow-up", action="store_true", help="take a patient with four visits, and compare them")
    arguments = parser.parse_args(words)
    follow_up = vars(arguments).pop("follow_up")
    if arguments.out is None:
        obstacle = display.window_obstacle()
        if obstacle is None:
            from brats_viewer.ui.application import run

            return run(chosen_model(arguments), demo=True, follow_up=follow_up)
        print(f"{obstacle}\nWriting the report instead.", file=sys.stderr)
        arguments.out = Path(tempfile.mkdtemp(prefix="brats-viewer-demo-"))
    if follow_up:
        _compare_visits(arguments.out)
        return 0
    from brats_viewer.demo import DEMO_CLINICAL, demo_folder

    with demo_folder() as folder:
        analyze_and_tell(patient=folder, name=DEMO_CLINICAL.name, age=DEMO_CLINICAL.age_years, **vars(arguments))
    return 0


def _compare_visits(out: Path) -> None:
    """With the generator's own labels, which saves running the model four times."""
    from brats_viewer.demo.follow_up import DEMO_TREATMENTS, DEMO_VISITS, FOLLOW_UP_NAME, follow_up_folder

    biopsy, radiotherapy, drug = DEMO_TREATMENTS
    with follow_up_folder() as folder:
        compare_and_tell(
            out,
            visits=folder,
            name=FOLLOW_UP_NAME,
            masks=[visit.label_map(folder) for visit in DEMO_VISITS],
            steroids=[visit.condition.steroids_mg for visit in DEMO_VISITS],
            status=[visit.condition.status for visit in DEMO_VISITS],
            biopsy=biopsy.date,
            radiotherapy_end=radiotherapy.date,
            drug=f"{drug.name}={drug.date}",
        )
