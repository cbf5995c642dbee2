"""Why an estimate would mislead."""

import numpy as np

from brats_viewer.core.labels import TRACE_ENHANCEMENT_ML
from brats_viewer.survival.inputs import DEFINITIONS, FROM_VOLUMES, VOLUME_INPUTS, Subject
from brats_viewer.survival.model import Model

ADULT_YEARS = 18
_AGE_MARGIN_YEARS = 5
_VOLUME_FACTOR = 1.5
_MOST_UNMEASURED, _MOST_FAR_OUTSIDE = 1 / 3, 1 / 10


def reason_to_withhold(model: Model, subject: Subject, values: np.ndarray) -> str | None:
    """`values` are the model's inputs. What entering an age cannot mend comes before the missing age."""
    return (
        reason_ineligible(subject)
        or _unusual_volumes(model, subject)
        or _unusual_features(model, subject, values)
        or _unusual_age(model, subject.clinical.age_years)
    )


def reason_ineligible(subject: Subject) -> str | None:
    """Why `subject` is not an adult with a new, enhancing glioblastoma: no model learns from or speaks of another."""
    clinical, volumes = subject.clinical, subject.volumes
    if clinical.postoperative:
        return "The scan is marked as post-operative, and the model knows only scans made before surgery."
    if clinical.other_diagnosis:
        return f"The diagnosis is given as “{clinical.diagnosis}”, and the model knows only glioblastoma."
    if clinical.idh == "mutant":
        return "The tumour is IDH-mutant. Such patients live much longer than those whom the model knows."
    if clinical.age_years is not None and clinical.age_years < ADULT_YEARS:
        return "The patient is a child, and the model knows only adults."
    if volumes is None:
        return None
    if volumes.at_least:
        return "The scans cut the tumour off, so its size is unknown."
    if volumes.enhancing_ml is None:
        return "Enhancing tumour cannot be measured: contrast is faint or absent, or the mask is undivided."
    if volumes.enhancing_ml < TRACE_ENHANCEMENT_ML:
        amount = f" beyond a trace (under {TRACE_ENHANCEMENT_ML} mL)" if volumes.enhancing_ml else ""
        return f"The outline has no enhancing tumour{amount}, and the model knows only enhancing glioblastoma."
    return None


def _unusual_volumes(model: Model, subject: Subject) -> str | None:
    volumes = subject.volumes
    if volumes is None:
        return "One of the three volumes is missing." if FROM_VOLUMES & set(model.predictor.inputs) else None
    if volumes.oedema_ml is None:
        return "There is neither a T2 nor a FLAIR, so oedema cannot be measured."
    for compartment, name in VOLUME_INPUTS.items():
        volume_ml, largest_ml = volumes.of(compartment) or 0, model.card.ranges.get(name, (0, np.inf))[1] / 1000
        if volume_ml > _VOLUME_FACTOR * largest_ml:
            return (
                f"{compartment.title} of {volume_ml:.0f} mL is far outside the model's patients, "
                f"who had at most {largest_ml:.0f} mL."
            )
    return None


def _unusual_features(model: Model, subject: Subject, values: np.ndarray) -> str | None:
    if model.predictor.voxel_mm and subject.image is None:
        return "The model needs the scans themselves, all four of them."
    names = [name for name in model.measured_inputs if name not in DEFINITIONS]
    if not names:
        return None
    if foreign := [name for name in names if name not in subject.features]:
        return f"The model needs '{foreign[0]}', a column of its training table that is not measured here."
    scale, is_feature = model.predictor.scale, np.isin(model.predictor.inputs, names)
    if (unmeasured := np.isnan(values[is_feature]).sum()) > _MOST_UNMEASURED * len(names):
        return f"{unmeasured} of the model's {len(names)} features cannot be measured in this patient."
    width = scale.most - scale.least
    outside = is_feature & (width > 0) & ((values < scale.least - width) | (values > scale.most + width))
    if outside.sum() > _MOST_FAR_OUTSIDE * len(names):
        example = model.card.definitions[model.predictor.inputs[outside.argmax()]].title
        return f"{outside.sum()} of {len(names)} features lie far outside the model's patients, such as: {example}."
    return None


def _unusual_age(model: Model, age_years: float | None) -> str | None:
    if age_years is None:
        return "No age was entered, and the estimate depends on age above all."
    youngest, oldest = model.card.ranges.get("age", (0, np.inf))
    if not youngest - _AGE_MARGIN_YEARS <= age_years <= oldest + _AGE_MARGIN_YEARS:
        return f"An age of {age_years:g} is far outside the model's patients, who were {youngest:.0f} to {oldest:.0f}."
    return None
