"""Estimate survival, or say why that would mislead."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.core.study import Sequence, Study
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.survival.curves import (
    CLASSES,
    MILESTONE_MONTHS,
    MONTH_DAYS,
    class_index,
    class_shares,
    days_until,
    known_days,
    share_alive,
)
from brats_viewer.survival.drivers import cause_of, drivers_of
from brats_viewer.survival.images import small_image
from brats_viewer.survival.inputs import Subject, input_values, stacked_images
from brats_viewer.survival.library import load_model
from brats_viewer.survival.limits import reason_to_withhold
from brats_viewer.survival.model import Model, SurvivalEstimate


@dataclass(frozen=True)
class Withheld:
    reason: str
    hidden: bool = False


def estimate_for(
    study: Study,
    clinical: Clinical,
    volumes: TumourVolumes,
    features: Mapping[str, float | None],
    choice: SurvivalChoice,
    labels: np.ndarray,
    call: Caller = call_here,
) -> SurvivalEstimate | Withheld:
    """What the model of `choice` says about a patient whose mask, `labels`, gave `volumes` and `features`.

    A CNN runs in the process of `call`.
    """
    if choice.hidden:
        return Withheld("It is hidden at the user's request.", hidden=True)
    if Sequence.T1C not in study.scans:
        return Withheld("There is no T1c, so enhancing tumour cannot be measured.")
    try:
        model = load_model(choice.model)
    except InputError:  # a stored case can outlive its model; the error's path has no place in a report
        return Withheld("The survival model that was chosen is missing or damaged. Choose another.")
    voxel_mm = model.predictor.voxel_mm
    image = small_image(study, labels, voxel_mm) if voxel_mm and len(study.scans) == len(Sequence) else None
    return explained_estimate(model, Subject(clinical, volumes, features, image), call)


def explained_estimate(model: Model, subject: Subject, call: Caller = call_here) -> SurvivalEstimate | Withheld:
    """What `model` says about `subject`, with what drives it. A CNN runs in the process of `call`."""
    values = input_values([subject], model.predictor.inputs)
    if reason := reason_to_withhold(model, subject, values[0]):
        return Withheld(reason)
    seen = model.predictor.convolved(stacked_images([subject]), call)
    return replace(_read_off(model, [subject], values, seen)[0], drivers=drivers_of(model, subject, values[0], seen))


def estimates(model: Model, subjects: list[Subject]) -> list[SurvivalEstimate | Withheld]:
    """What `model`, which needs no scans, says about each of `subjects`."""
    values = input_values(subjects, model.predictor.inputs)
    reasons = [reason_to_withhold(model, subject, row) for subject, row in zip(subjects, values, strict=True)]
    rows = [row for row, reason in enumerate(reasons) if reason is None]
    given = iter(_read_off(model, [subjects[row] for row in rows], values[rows], None) if rows else [])
    return [Withheld(reason) if reason else next(given) for reason in reasons]


def _read_off(
    model: Model, subjects: list[Subject], values: np.ndarray, seen: np.ndarray | None
) -> list[SurvivalEstimate]:
    days, _, curves = model.predictor.predict(values, seen)
    if curves is None:
        curves = model.class_curves[class_index(days)]
    early, late = (
        [None if np.isnan(day) else round(day) for day in days_until(curves, s).tolist()] for s in (0.75, 0.25)
    )
    shares, medians = class_shares(curves), known_days(days)
    followed = [months for months in MILESTONE_MONTHS if months * MONTH_DAYS <= model.follow_up_days]
    alive = {months: share_alive(curves, months * MONTH_DAYS).tolist() for months in followed}
    return [
        SurvivalEstimate(
            survival_class=CLASSES[shares[row].argmax()],
            median_days=medians[row],
            quartile_days=(early[row], late[row]),
            probabilities=dict(zip(CLASSES, shares[row].tolist(), strict=True)),
            alive={months: alive[months][row] if months in alive else None for months in MILESTONE_MONTHS},
            diagnosed=bool(subject.clinical.diagnosis.strip()) and "?" not in subject.clinical.diagnosis,
            untested=_untested(model, subject, values[row]),
            curve=curves[row],
            source=model,
        )
        for row, subject in enumerate(subjects)
    ]


def _untested(model: Model, subject: Subject, values: np.ndarray) -> tuple[str, ...]:
    """An unknown value, and the absence of a finding, are what the other cohorts have too."""
    present = (name for name in model.shrunk_inputs if abs(values[model.predictor.inputs.index(name)]) > 0)
    return tuple(dict.fromkeys(cause_of(model, subject, name) for name in present))
