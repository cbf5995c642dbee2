"""A training run in its folder: prepare the patients, train with checkpoints, then score and describe the model."""

import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from statistics import fmean, median
from threading import Event, current_thread, main_thread
from typing import Any

import torch
from filelock import FileLock, Timeout

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.devices import cuda_or_cpu
from brats_viewer.runtime.files import write_files
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.segmentation.inference import DEVICE_TITLES
from brats_viewer.segmentation.models.cards import Card, built_in_texts
from brats_viewer.segmentation.models.checkpoints import file_content, read_tensors
from brats_viewer.segmentation.models.library import TRAINED_FILE, card_in, details_in
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.training.segmentation.evaluation import Scored, by_model, evaluate
from brats_viewer.training.segmentation.examples import Pool
from brats_viewer.training.segmentation.patients import LabelledPatient, Tell
from brats_viewer.training.segmentation.preparation import Split, prepare
from brats_viewer.training.segmentation.recipe import Recipe
from brats_viewer.training.segmentation.trainer import Trainer

CHECKPOINT_FILE, PREPARED_FOLDER = "checkpoint.safetensors", "prepared"
_CHECKPOINT_SECONDS = 60
_REPORT_STEPS = 10
_RUN_FORMAT = 2


@dataclass(frozen=True)
class Trained:
    """`before` and `after` score the starting model and the new one on the patients that were set aside."""

    card: Card
    before: list[Scored]
    after: list[Scored]


@dataclass
class _Record:
    """What a checkpoint holds beside the tensors."""

    recipe: Recipe
    split: Split
    step: int = 0
    seconds: float = 0.0
    run_format: int = _RUN_FORMAT


def train(
    patients: list[LabelledPatient],
    out: Path,
    recipe: Recipe,
    device: str = "auto",
    *,
    resume: bool = False,
    progress: Progress = no_progress,
    tell: Tell = print,
) -> Trained:
    """Write the model to `out`. With `resume`, a run that stopped there goes on, by the recipe that it began with."""
    device = cuda_or_cpu(device)
    out = out.expanduser().resolve()
    checkpoint, prepared = out / CHECKPOINT_FILE, out / PREPARED_FOLDER
    with _own_folder(out, resume):
        if checkpoint.exists():
            stored, state = details_in(checkpoint), read_tensors(checkpoint)
            if stored.get("run_format") != _RUN_FORMAT:
                raise InputError(f"Another version of the program began the run in {out}. Finish it with that one.")
            record = _Record(Recipe(**stored["recipe"]), Split(**stored["split"]), stored["step"], stored["seconds"])
            record.split.check(patients, prepared)
        else:
            record, state = _Record(recipe.settled(device), prepare(patients, prepared, recipe, progress, tell)), None
        recipe, split = record.recipe, record.split
        pool = Pool(split.files(prepared), device, recipe.seed, recipe.batch or 1)
        trainer = Trainer(recipe, pool, device, state)
        tell(
            f"Training on the {DEVICE_TITLES[device]} from step {record.step:,}, "
            f"with {len(set(split.people))} patients and {len(split.held_out)} set aside."
        )
        _training_loop(trainer, record, checkpoint, progress)
        seen = [file.stem for file in pool.seen(record.step)]
        if len(seen) < len(split.training):
            tell(f"The run was too short to see more than {len(seen)} of its {len(split.training)} scans.")
        progress("Scoring the patients that were set aside", 1)
        trained = _finish(trainer, record, seen, split.set_aside(patients), out, device, tell)
        checkpoint.unlink()
        shutil.rmtree(prepared)
    return trained


@contextmanager
def _own_folder(out: Path, resume: bool) -> Iterator[None]:
    begun = (out / PREPARED_FOLDER / ".run").exists()
    if not begun and (out / TRAINED_FILE).exists():
        raise InputError(
            f"{out} holds a finished model. To train it further, name it with --from and choose a new --out."
        )
    if begun != resume:
        raise InputError(
            f"{out} holds a run that stopped. Go on with --resume, or choose another folder."
            if begun
            else f"{out} holds no run to resume."
        )
    if not begun and any((out / name).exists() for name in (PREPARED_FOLDER, CHECKPOINT_FILE)):
        raise InputError(f"{out} holds '{PREPARED_FOLDER}' or '{CHECKPOINT_FILE}' already. Choose another folder.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / ".lock", timeout=0):
            (out / PREPARED_FOLDER).mkdir(exist_ok=True, mode=0o700)  # it holds patients' images
            (out / PREPARED_FOLDER / ".run").touch()
            try:
                yield
            except InputError:
                if not (begun or (out / CHECKPOINT_FILE).exists()):
                    shutil.rmtree(out / PREPARED_FOLDER)  # so that the corrected command can start afresh
                raise
    except Timeout:
        raise InputError(f"Another run is using {out}.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from error


def _training_loop(trainer: Trainer, record: _Record, checkpoint: Path, progress: Progress) -> None:
    def save() -> None:
        content = file_content(trainer.state(), asdict(record))
        write_files(checkpoint.parent, {checkpoint.name: content}, (), overwrite=True)

    recipe, losses, saved_at = record.recipe, [], record.seconds
    began = time.monotonic() - record.seconds
    with _deferred_interrupt() as interrupted:
        while (done := recipe.share_done(record.step, record.seconds)) < 1 and not interrupted.is_set():
            try:
                losses.append(trainer.step(record.step, recipe.rate_at(record.step, record.seconds)))
            except torch.OutOfMemoryError as error:
                raise InputError("The GPU has too little memory. Choose a smaller --patch or --batch.") from error
            record.step, record.seconds = record.step + 1, time.monotonic() - began
            if len(losses) == _REPORT_STEPS:  # reading a loss waits for the GPU
                progress(f"Step {record.step:,}, loss {_finite_mean(losses):.3f}", done)
                losses.clear()
                if record.seconds - saved_at > _CHECKPOINT_SECONDS:
                    save()
                    saved_at = record.seconds
        if losses:
            _finite_mean(losses)
        save()


def _finite_mean(losses: list[torch.Tensor]) -> float:
    if not (mean := torch.stack(losses).mean()).isfinite():
        raise InputError("The loss is no longer a number. Start again with a lower --learning-rate.")
    return float(mean)


@contextmanager
def _deferred_interrupt() -> Iterator[Event]:
    """Ctrl+C waits for the end of the block, so that the step in hand is finished and saved."""
    interrupted = Event()
    if current_thread() is not main_thread():
        yield interrupted
        return
    before = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
    if interrupted.is_set():
        raise KeyboardInterrupt


def _finish(
    trainer: Trainer,
    record: _Record,
    seen: list[str],
    people: list[list[LabelledPatient]],
    out: Path,
    device: str,
    tell: Tell,
) -> Trained:
    def write(details: dict[str, Any]) -> None:
        write_files(out, {TRAINED_FILE: file_content(weights, details)}, (), overwrite=True)

    def scores(model: str) -> list[Scored]:
        return list(evaluate(chain(*people), by_model(SegmentationOptions(model, device)), tell))

    recipe, split = record.recipe, record.split
    weights = trainer.model()
    origin = "Fine-tuned" if recipe.start else "Trained from random weights"
    details = {
        "network": recipe.network,
        "version": date.today().isoformat(),
        "settings": _settings(recipe),
        "summary": f"{origin} for {record.step:,} steps of {recipe.batch} patches of {recipe.patch_mm} mm, "
        f"in {record.seconds / 60:.1f} minutes on a {DEVICE_TITLES[device]}, with the seed {recipe.seed}.",
        "training_data": split.description(seen),
        "licence": "That of its training data.",
        "studies_seen": sorted({*seen, *split.start_seen}),
    }
    write(details)
    after = scores(str(out))
    if after:
        dice = _dice_by_person(after, people)
        write(
            details
            | {
                # Numbered, since a model may be passed on and a folder's name may be a patient's.
                "dice": {f"Patient {number}": means for number, means in enumerate(dice, 1)},
                "scored_on": f"{len(dice)} of the site's patients, set aside from this training"
                + (" (too good if the starting model saw them)" if recipe.start else ""),
                "seconds": median(scored.seconds for scored in after),
                "timed_on": f"the {DEVICE_TITLES[device]} that it was trained on",
            }
        )
    return Trained(card_in(out / TRAINED_FILE, out.name), scores(recipe.start) if recipe.start else [], after)


def _settings(recipe: Recipe) -> dict[str, Any]:
    """Written into the model, so that its masks stay the same when a later release changes the shipped model's."""
    shipped = built_in_texts()[recipe.network]["settings"]
    return {key: value for key, value in shipped.items() if key not in ("architecture", "outputs")}  # the tensors tell


def _dice_by_person(scored: list[Scored], people: list[list[LabelledPatient]]) -> list[list[float]]:
    """Several scans of one person are no more proof than one."""
    dice = {one.name: one.dice for one in scored}
    each = ([dice[patient.name] for patient in person if patient.name in dice] for person in people)
    return [[round(fmean(region), 4) for region in zip(*scans, strict=True)] for scans in each if scans]
