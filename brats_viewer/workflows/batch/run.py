"""Analyse every patient of a cohort."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError, describe
from brats_viewer.intake.cohort import patient_folders, patient_ids
from brats_viewer.store.catalogue import stored_cases
from brats_viewer.tables.clinical import read_clinical_table
from brats_viewer.tables.columns import NO_CHOICES, ColumnChoices
from brats_viewer.workflows.batch.ledger import MARKER, TABLES, Ledger
from brats_viewer.workflows.batch.pseudonyms import pseudonym, write_key
from brats_viewer.workflows.batch.runners import ClusterRunner, LocalRunner
from brats_viewer.workflows.batch.task import BatchOptions, Task
from brats_viewer.workflows.batch.treatments import read_treatments


class BatchPlan(NamedTuple):
    """`notes` name the columns and rows of the clinical table that are not used, and the patients that it lacks."""

    cohort: Path
    out: Path
    options: BatchOptions
    tasks: list[Task]
    notes: list[str]


class Summary(NamedTuple):
    """`kept` counts the patients whose earlier results still held. `failures` are messages, by id.

    `key` is the table of a de-identified batch's pseudonyms, and `notes` what became of sign-offs, by id.
    """

    table: Path
    kept: int
    failures: dict[str, str]
    key: Path | None
    notes: dict[str, str]


def plan_batch(
    cohort: Path,
    out: Path,
    clinical: Path | None,
    options: BatchOptions,
    choices: ColumnChoices = NO_CHOICES,
    treatments: Path | None = None,
) -> BatchPlan:
    """Everything that can be refused before any work. `choices` say how to read the table `clinical`.

    `treatments` is a table for the patients with several visits.
    """
    cohort, out = cohort.expanduser().resolve(), out.expanduser().resolve()
    holds_results = out != cohort and out.is_relative_to(cohort) and (out / MARKER).exists()
    places = [place for place in patient_folders(cohort) if not (holds_results and place.is_relative_to(out))]
    ids, taken = patient_ids(cohort, places), set(places)
    if out == cohort or any(taken.intersection([out / each, *(out / each).parents]) for each in ids):
        raise InputError(f"Results in {out} would lie among the patients' scans. Choose another folder.")
    entries, notes = read_clinical_table(clinical, ids, choices) if clinical else ({}, [])
    treated, treatment_notes = read_treatments(treatments, ids) if treatments else ({}, [])
    tasks = [
        Task(
            each,
            pseudonym(each) if options.style.deidentify else each,
            place,
            entries.get(each, Clinical()),
            options,
            treated.get(each, ()),
        )
        for each, place in zip(ids, places, strict=True)
    ]
    if any(task.shown_id.casefold() in TABLES for task in tasks):
        raise InputError(f"A patient's folder is named as a table of results is ({', '.join(TABLES)}). Rename it.")
    return BatchPlan(cohort, out, options, tasks, notes + treatment_notes)


def run_batch(
    plan: BatchPlan, scheduler: str | None, jobs: int | None, overwrite: bool, on_finished: Callable[[], object]
) -> Summary:
    """`on_finished` is called after each patient."""
    stored = stored_cases()
    ledger = Ledger(plan.out, plan.cohort, plan.options, stored)
    device = plan.options.segmentation.device
    runner = ClusterRunner(scheduler, stored, jobs, device) if scheduler else LocalRunner(jobs, device)

    def work(task: Task) -> bool:
        """Returns whether the earlier results were kept."""
        inputs = ledger.inputs_of(task)
        if not overwrite and ledger.is_done(task, inputs):
            return True
        ledger.enter(task, inputs, runner.analyse(task))
        return False

    kept, failures = 0, {}
    with closing(runner), ledger.claimed(plan.tasks, overwrite):
        pseudonyms = {task.shown_id: task.id for task in plan.tasks}
        key = write_key(plan.out, pseudonyms) if plan.options.style.deidentify else None
        threads = ThreadPoolExecutor(runner.slots)
        try:
            futures = {threads.submit(work, task): task for task in plan.tasks}
            for future in as_completed(futures):
                if error := future.exception():
                    failures[futures[future].id] = " ".join(describe(error).split())
                else:
                    kept += future.result()
                on_finished()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        analysed = (task for task in plan.tasks if task.id not in failures)
        notes = {
            task.id: note
            for task in analysed
            if (
                note := " ".join(
                    dict.fromkeys(filter(None, (row.get("sign_off_note") for row in ledger.rows_of(task))))
                )
            )
        }
        return Summary(ledger.write_table(plan.tasks, failures), kept, dict(sorted(failures.items())), key, notes)
