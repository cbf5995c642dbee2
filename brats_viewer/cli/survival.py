"""`brats-viewer survival`: train, evaluate, apply and list survival models."""

import argparse
from pathlib import Path

from brats_viewer.cli.label_options import add_labels_option
from brats_viewer.cli.model_options import add_model_options
from brats_viewer.cli.parsers import command_parser
from brats_viewer.cli.survival_options import add_survival_model_option
from brats_viewer.cli.table_options import add_table_options, column_choices
from brats_viewer.training.survival.methods import FEATURE_SETS, METHODS, SELECTIONS

_METHOD_HELP = f"{', '.join(METHODS)}; the default is cox"


def main(words: list[str]) -> int:
    parser = command_parser("survival", "Train, evaluate and apply survival models. Each command has its own --help.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")

    add = (predict := command("predict", "estimate survival for every row of a table")).add_argument
    add("table", metavar="TABLE", type=_path, help="CSV or xlsx: id, age, resection, ncr_mm3, ed_mm3, et_mm3")
    add("--out", metavar="CSV", type=_path, required=True, help="the file to write; earlier predictions are replaced")
    add_survival_model_option(predict)

    add = (evaluate := command("evaluate", "score methods on patients held out, beside age alone")).add_argument
    what = evaluate.add_mutually_exclusive_group()
    what.add_argument("--method", metavar="NAME[,NAME]", type=_methods, default=["cox"], help=_METHOD_HELP)
    what.add_argument("--paper", type=str.lower, choices=("suter", "islam"), help="run that paper's experiments")
    add("--select-first", action="store_true", help="select features on all patients, as Suter et al. did: optimistic")
    add("--shuffle", action="store_true", help="shuffle the outcomes, to see what a protocol makes of noise")
    add("--out", metavar="DIR", type=_path, help="folder for the figures, the held-out predictions and the plots")

    add = (train := command("train", "fit a model, and measure its accuracy")).add_argument
    add("--method", metavar="NAME", type=_method, default="cox", help=_METHOD_HELP)
    where = train.add_mutually_exclusive_group()
    where.add_argument("--name", help="keep it under this name for the window and --survival-model (my-METHOD)")
    where.add_argument("--out", metavar="FILE", type=_path, help="write it to this file instead")

    for each in (evaluate, train):
        _add_training_options(each)
    for each in (predict, evaluate, train):
        each.add_argument("--overwrite", action="store_true", help="replace files that exist")
        add_table_options(each)
    command("list", "show the models that can be chosen")
    arguments = parser.parse_args(words)
    if arguments.command == "predict":
        _predict(arguments)
    elif arguments.command == "list":
        _list()
    else:
        from brats_viewer.cli import survival_training

        {"train": survival_training.train, "evaluate": survival_training.evaluate}[arguments.command](arguments)
    return 0


def _add_training_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", metavar="SOURCE", type=_path, nargs="+", help="feature tables, survival files and cohort folders")
    add("--features", metavar="SET", help=f"{', '.join(FEATURE_SETS)}, or features' names; join several with commas")
    add("--select", type=str.lower, choices=SELECTIONS, help="the default is sparse-svc for over 50 features")
    add("--keep", metavar="N", type=_positive, default=30, help="how many features to select (30)")
    add("--deep-features", action="store_true", help="add CNN2's 100 + 20 deep features; needs a folder")
    add("--repeats", metavar="N", type=_positive, help="of the five-fold cross-validation (10; Suter et al.: 50)")
    add("--seed", metavar="N", type=_positive, default=1, help="for the folds and the fits")
    add("--jobs", metavar="N", type=_positive, help="processes; the default is one for each core")
    folders = parser.add_argument_group("cohort folders")
    add = folders.add_argument
    add("--save-table", metavar="CSV", type=_path, help="keep the measurements, to give as SOURCE next time")
    add("--segment", action="store_true", help="outline with --model even where there is a label map")
    add_labels_option(folders, "the patients' label maps")
    add("--voxel-mm", type=int, choices=(2, 3, 6), default=6, help="the CNNs' resolution (6)")
    add_model_options(parser)


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10_000:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to 10000")
    return int(text)


def _method(text: str) -> str:
    name = {"default": "cox"}.get(name := text.strip().lower(), name)
    if name not in METHODS:
        raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(METHODS)}")
    return name


def _methods(text: str) -> list[str]:
    return list(dict.fromkeys(map(_method, text.split(","))))


def _predict(arguments: argparse.Namespace) -> None:
    from brats_viewer.survival.library import load_model
    from brats_viewer.text import survival as survival_text
    from brats_viewer.workflows.survival_table import predict_table

    model = load_model(arguments.survival_model)
    counts, notes = predict_table(model, arguments.table, arguments.out, arguments.overwrite, column_choices(arguments))
    tally = ", ".join(f"{counts[name]} {name}" for name in (*survival_text.CLASS_TITLES, "withheld"))
    print(*notes, f"Wrote {arguments.out}: {tally}.", *survival_text.caveats(model), sep="\n")


def _list() -> None:
    from brats_viewer.core.errors import InputError
    from brats_viewer.survival.library import load_model, model_files
    from brats_viewer.text import survival as survival_text

    for name, path in model_files().items():
        try:
            print(f"{name}\n  {survival_text.description(load_model(name).card)}\n  {path}")
        except InputError as error:
            print(f"{name}\n  {error}")
