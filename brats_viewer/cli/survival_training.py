"""`brats-viewer survival train` and `evaluate`, once their options are parsed."""

from argparse import Namespace
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from brats_viewer.cli.model_options import chosen_model
from brats_viewer.cli.progress_bar import progress_bar, tell
from brats_viewer.cli.table_options import column_choices
from brats_viewer.core.errors import InputError
from brats_viewer.runtime.files import check_destinations, write_files
from brats_viewer.runtime.model_library import SUFFIX
from brats_viewer.survival.library import user_file
from brats_viewer.survival.storage import model_bytes
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.text import survival as survival_text
from brats_viewer.training.survival import runs
from brats_viewer.training.survival.fitting import AGE_ALONE, SurvivalRecipe
from brats_viewer.training.survival.methods import BASELINE
from brats_viewer.training.survival.papers import PAPERS, SUTER_REPEATS, Experiments
from brats_viewer.training.survival.patients import Patients
from brats_viewer.training.survival.recipes import Experiment, all_patients, complete, recipe_for
from brats_viewer.training.survival.sources import joined_tables, measured_records, table_files
from brats_viewer.training.survival.summary import predictions_csv, summary_json, summary_text
from brats_viewer.workflows.survival_records import record_rows

_RESULT_FILES = ("evaluation.json", "predictions.csv", "scores.png", "calibration.png", "survival.png")


def evaluate(arguments: Namespace) -> None:
    run = _Run(arguments, [arguments.out / name for name in _RESULT_FILES] if arguments.out else [])
    requests = [replace(run.request(method), select_first=arguments.select_first) for method in arguments.method]
    patients = run.patients(requests, with_images=arguments.paper == "suter")
    experiments: Experiments = (
        PAPERS[arguments.paper](patients, requests[0], run.tell)
        if arguments.paper
        else {recipe_for(request, patients, run.tell): None for request in requests}
    )
    patients = complete(patients, list(experiments), run.tell)
    if arguments.shuffle:
        patients = patients.shuffled(arguments.seed)
        experiments = {
            recipe._replace(label=f"{recipe.label}, shuffled"): None for recipe in experiments if recipe != AGE_ALONE
        }
    repeats = SUTER_REPEATS if arguments.paper == "suter" else runs.REPEATS
    comparisons = run.compare(list(experiments), patients, repeats)
    print(summary_text(comparisons, experiments))
    if arguments.out:
        from brats_viewer.training.survival.plots import plot_files

        files = {
            "evaluation.json": summary_json(comparisons, experiments),
            "predictions.csv": predictions_csv(comparisons),
        }
        run.write(arguments.out, files | plot_files(comparisons))
        print(f"Wrote {arguments.out}.")


def train(arguments: Namespace) -> None:
    name = arguments.name or f"my-{arguments.method}"
    path = arguments.out or user_file(name)
    run = _Run(arguments, [path])
    request = run.request(arguments.method)
    patients = run.patients([request])
    recipe = recipe_for(request, patients, run.tell)
    patients = complete(patients, [recipe], run.tell)
    comparisons = run.compare([recipe], patients, runs.REPEATS)
    model = runs.train(recipe, patients, comparisons[-1], arguments.seed)
    run.write(path.parent, {path.name: model_bytes(model)})
    print(summary_text(comparisons, {}), "", survival_text.description(model.card), sep="\n")
    print(f"Inputs: {', '.join(model.predictor.inputs) or 'the scans alone'}.")
    print(f"Wrote {path}. Choose it in the window, or with --survival-model {path if arguments.out else name}.")


class _Run:
    """What the two commands share. Destinations are checked before the slow work."""

    def __init__(self, arguments: Namespace, destinations: list[Path]) -> None:
        self._arguments = arguments
        self._tables = table_files(arguments.sources)
        self.tell = cache(tell)  # each note once, though several recipes give it
        destinations = [*destinations, *filter(None, [arguments.save_table])]
        in_cohort = [p for p in destinations if any(p.resolve().is_relative_to(s.resolve()) for s in arguments.sources)]
        scans = [path for path in in_cohort if path.suffix not in (".csv", ".json", ".png", SUFFIX)]
        check_destinations(destinations, [*self._tables, *scans], arguments.overwrite)

    def request(self, method: str) -> Experiment:
        arguments = self._arguments
        return Experiment(method, arguments.features, arguments.select, arguments.keep, arguments.deep_features)

    def patients(self, requests: list[Experiment], with_images: bool = False) -> Patients:
        arguments = self._arguments
        folders = [source for source in arguments.sources if source.is_dir()]
        needs_images = any(request.needs_images for request in requests)
        if needs_images and not folders:
            raise InputError("The CNNs and their deep features need scans. Give the cohort's folder.")
        named = [name.strip() for name in (arguments.features or "").split(",")]
        records_of = partial(
            joined_tables, self._tables, self.tell, choices=column_choices(arguments), named_features=named
        )
        if folders:
            from brats_viewer.training.survival.folders import Measuring

            voxel_mm = arguments.voxel_mm if needs_images or with_images else None
            measuring = Measuring(chosen_model(arguments), arguments.segment, arguments.labels, voxel_mm)
            with progress_bar() as progress:
                records = measured_records(records_of, folders, measuring, arguments.jobs or -1, self.tell, progress)
        else:
            records = records_of()
        if arguments.save_table:
            self.write(arguments.save_table.parent, {arguments.save_table.name: csv_bytes(record_rows(records))})
        return all_patients(records, self.tell)

    def compare(self, recipes: list[SurvivalRecipe], patients: Patients, repeats: int) -> list[runs.Comparison]:
        arguments = self._arguments
        instant = all(r.method in ("cox", BASELINE) and r.candidates.selection == "none" for r in recipes)
        jobs = arguments.jobs or (1 if instant else -1)  # starting processes would take longer than such fits
        repeats = arguments.repeats or repeats
        with progress_bar() as progress:
            return runs.compare(recipes, patients, self.tell, repeats, arguments.seed, jobs, progress)

    def write(self, folder: Path, files: dict[str, bytes]) -> None:
        write_files(folder, files, self._tables, self._arguments.overwrite)
