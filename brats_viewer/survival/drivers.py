"""What moves one patient's estimate: each input in turn is replaced by the training patients' mean."""

import numpy as np

from brats_viewer.core.clinical import RESECTIONS
from brats_viewer.survival.curves import DAYS
from brats_viewer.survival.inputs import RESECTION_INPUTS, Subject
from brats_viewer.survival.model import Driver, Model

_MOST = 4
_LEAST_SHARE_OF_MEDIAN = 0.04


def drivers_of(model: Model, subject: Subject, values: np.ndarray, seen: np.ndarray | None) -> tuple[Driver, ...]:
    """The strongest first. `values` and `seen` are what the predictor takes for `subject`."""
    inputs = model.predictor.inputs
    known = zip(inputs, ~np.isnan(values), strict=True)
    causes = np.array([cause_of(model, subject, name) if is_known else "" for name, is_known in known], str)
    distinct = list(dict.fromkeys(filter(None, causes.tolist())))
    trials = np.array([values, *(np.where(causes == cause, np.nan, values) for cause in distinct)])
    days, risk, curves = model.predictor.predict(trials, seen)
    drivers = []
    for trial in 1 + np.argsort(-np.abs(risk[1:] - risk[0]))[:_MOST]:
        shift = abs(days[0] - days[trial])
        if risk[trial] != risk[0] and (
            curves is None or days[0] == DAYS[-1] or shift >= _LEAST_SHARE_OF_MEDIAN * days[0]
        ):
            within_follow_up = curves is not None and max(days[0], days[trial]) < DAYS[-1]
            rounded = max(int(round(shift, -1)), 10) if within_follow_up else None
            drivers.append(Driver(distinct[trial - 1], bool(risk[0] < risk[trial]), rounded))
    return tuple(drivers)


def cause_of(model: Model, subject: Subject, name: str) -> str:
    """In words, the value that `subject` has for the input `name`."""
    clinical = subject.clinical
    if name == "age":
        return f"age {int(clinical.age_years or 0)}"
    if name in RESECTION_INPUTS:
        return RESECTIONS[str(clinical.resection)].lower()
    if name == "mgmt_methylated":
        return f"{clinical.mgmt} MGMT"
    if name == "log_enhancing_ml" and subject.volumes:
        is_small = subject.inputs()[name] < model.predictor.scale.mean[model.predictor.inputs.index(name)]
        return f"a {'smaller' if is_small else 'larger'} enhancing volume of {subject.volumes.enhancing_ml:.1f} mL"
    if name == "multifocal":
        return "several foci" if subject.inputs()[name] else "a single focus"
    return f"“{model.card.definitions[name].title}”"
