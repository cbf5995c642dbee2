"""`brats-viewer segmentation`: train a network, and score a model."""

import argparse
import shlex
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from brats_viewer.cli.label_options import add_labels_option
from brats_viewer.cli.model_options import add_device_option, add_model_options, chosen_model
from brats_viewer.cli.parsers import command_parser
from brats_viewer.cli.progress_bar import progress_bar, tell
from brats_viewer.core.errors import InputError
from brats_viewer.segmentation.models import AUTO
from brats_viewer.segmentation.models.library import installed_card
from brats_viewer.training.segmentation.recipe import DEFAULT_MINUTES, NETWORKS, Recipe

if TYPE_CHECKING:
    from brats_viewer.training.segmentation.patients import LabelledPatient

_SCORES_FILE = "scores.csv"


def main(words: list[str]) -> int:
    parser = command_parser("segmentation", "Train and evaluate segmentation models on labelled patients.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    training = commands.add_parser("train", help="train or fine-tune the U-Net or PixelNet")
    _add_patients(training)
    add = training.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="folder for the run and its model")
    add("--model", dest="network", type=str.lower, choices=NETWORKS, help="the network; by default unet")
    add("--from", dest="start", metavar="MODEL", help="fine-tune this model: a name such as unet, or a run's folder")
    add("--minutes", type=float, help=f"time budget for the steps; {DEFAULT_MINUTES:g} unless --steps is given")
    add("--steps", type=int, help="number of steps; without --minutes a run on the CPU repeats exactly")
    add("--seed", type=int, default=0, help="of the split, the first weights and the augmentation")
    add("--hold-out", metavar="PEOPLE", type=int, help="set aside for scoring; by default a fifth, at most 20")
    add("--fold", metavar=("K", "N"), type=int, nargs=2, help="instead, set aside fold K of N, to cross-validate")
    add("--people", metavar="TABLE", type=_absolute, help="columns patient and person: which scans are one person's")
    add("--cubes", metavar="NPZ", type=_absolute, help="coarse cubes of further tumours, to paste into the patients")
    add("--patch", dest="patch_mm", metavar="MM", type=int, help="a patch's side: 128 on a GPU, 64 on a CPU")
    add("--batch", metavar="PATCHES", type=int, help="in a step: 4 on a GPU, 2 on a CPU")
    add("--learning-rate", metavar="RATE", type=float, help="at its peak")
    add("--resume", action="store_true", help="go on with the run that stopped in DIR, by its own settings")
    add_device_option(training)
    training.set_defaults(run=_train)

    scoring = commands.add_parser("evaluate", help="Dice, HD95 and BraTS's other scores by region and patient")
    _add_patients(scoring)
    add_model_options(scoring)
    add = scoring.add_argument
    add("--predictions", metavar="DIR", type=Path, help="score these masks, named after the patients, not a model")
    add_labels_option(scoring, "those masks", "--prediction-labels")
    add("--out", metavar="CSV", type=Path, help=f"write the table to this file, or to {_SCORES_FILE} in this folder")
    add("--overwrite", action="store_true", help="replace that file")
    scoring.set_defaults(run=_evaluate)

    arguments = parser.parse_args(words)
    arguments.run(arguments)
    return 0


def _absolute(path: str) -> str:
    """A run may be resumed from another folder."""
    return str(Path(path).expanduser().absolute())


def _add_patients(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    cohort_help = "folder with a folder for each patient, holding the scans and one label map"
    source.add_argument("cohort", metavar="COHORT", type=Path, nargs="?", help=cohort_help)
    source.add_argument("--signed-off", action="store_true", help="instead, the cases signed off in the window")
    add_labels_option(parser, "the patients' label maps")


def _patients(arguments: argparse.Namespace) -> list["LabelledPatient"]:
    from brats_viewer.training.segmentation.patients import cohort_patients, signed_off_patients

    return signed_off_patients() if arguments.signed_off else cohort_patients(arguments.cohort, arguments.labels)


def _train(arguments: argparse.Namespace) -> None:
    started_as = arguments.start and (installed_card(arguments.start).network or arguments.start)
    if started_as and arguments.network not in (None, started_as):
        raise InputError(f"--from {arguments.start} is not a {arguments.network}.")
    arguments.network = started_as or arguments.network or NETWORKS[0]
    recipe = Recipe(**{field.name: getattr(arguments, field.name) for field in fields(Recipe)})
    patients = _patients(arguments)
    from brats_viewer.cli.models import card_lines
    from brats_viewer.training.segmentation.evaluation import summary
    from brats_viewer.training.segmentation.run import train

    try:
        with progress_bar() as progress:
            run = train(
                patients, arguments.out, recipe, arguments.device, resume=arguments.resume, progress=progress, tell=tell
            )
    except KeyboardInterrupt:
        tell("Stopped. The same command with --resume goes on from here.")
        raise
    print(*card_lines(run.card), "", sep="\n")
    if run.before:
        before = " / ".join(f"{dice:.3f}" for dice in summary(run.before)["Mean"][:3])
        print(f"On the same patients, the model that it began from scores {before}.")
    if run.card.is_unproven:
        print("It has not been shown to work on enough new patients, and its outlines will say so.")
    print(f"To install it: brats-viewer models import {shlex.quote(str(arguments.out))}")


def _evaluate(arguments: argparse.Namespace) -> None:
    from brats_viewer.runtime.files import check_destinations, write_files
    from brats_viewer.tables.writer import csv_bytes
    from brats_viewer.training.segmentation import evaluation

    options, patients = chosen_model(arguments), _patients(arguments)
    if arguments.predictions and options.model != AUTO:
        raise InputError("--predictions scores masks that exist, so it does not go with --model.")
    if out := arguments.out and arguments.out.expanduser():
        out = out if out.suffix.lower() == ".csv" else out / _SCORES_FILE
        check_destinations([out], (), arguments.overwrite)
    if arguments.predictions:
        segmenter = evaluation.from_folder(arguments.predictions.expanduser(), arguments.prediction_labels)
    else:
        segmenter = evaluation.by_model(options)

    def in_turn() -> Iterator["LabelledPatient"]:
        with progress_bar() as progress:
            for number, patient in enumerate(patients):
                progress("Scoring", number / len(patients))
                yield patient

    scored = list(evaluation.evaluate(in_turn(), segmenter, tell))
    if not scored:
        raise InputError("None of the patients could be scored.")
    print(*evaluation.table_lines(scored), *evaluation.mapping_lines(scored), sep="\n")
    if len(scored) < len(patients):
        print(f"{len(patients) - len(scored)} of {len(patients)} patients could not be scored, and are not counted.")
    if not arguments.predictions:
        print(*evaluation.cautions(options, scored), sep="\n")
    if out:
        write_files(out.parent, {out.name: csv_bytes(evaluation.table_rows(scored))}, (), arguments.overwrite)
