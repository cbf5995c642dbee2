"""Estimate one patient's survival, or say why that would mislead."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.labels import TRACE_ENHANCEMENT_ML, TumourVolumes
from brats_viewer.core.study import Sequence, Study
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.survival.model import SurvivalEstimate, model_inputs, read_curve, shipped_model

ADULT_YEARS = 18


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
    labels: np.ndarray | None = None,
) -> SurvivalEstimate | Withheld:
    if choice.hidden:
        return Withheld("It is hidden at the user's request.", hidden=True)
    if Sequence.T1C not in study.scans:
        return Withheld("There is no T1c, so enhancing tumour cannot be measured.")
    return estimate_survival(clinical, volumes)


def estimate_survival(clinical: Clinical, volumes: TumourVolumes) -> SurvivalEstimate | Withheld:
    # What entering an age cannot mend comes before the missing age.
    if clinical.postoperative:
        return Withheld("The scan is marked as post-operative, and the model knows only untreated tumours.")
    if clinical.other_diagnosis:
        return Withheld(f"The diagnosis is given as “{clinical.diagnosis}”, and the model knows only glioblastoma.")
    if clinical.age_years is not None and clinical.age_years < ADULT_YEARS:
        return Withheld("The patient is a child, and the model knows only adults.")
    if volumes.oedema_ml is None:
        return Withheld("There is neither a T2 nor a FLAIR, so oedema cannot be measured.")
    if volumes.enhancing_ml < TRACE_ENHANCEMENT_ML:
        amount = f" beyond a trace (under {TRACE_ENHANCEMENT_ML} mL)" if volumes.enhancing_ml else ""
        return Withheld(
            f"The outline has no enhancing tumour{amount}, and the model knows only enhancing glioblastoma."
        )
    if clinical.age_years is None:
        return Withheld("No age was entered, and the estimate depends on age above all.")
    model, _ = shipped_model()
    return read_curve(model.curves(model_inputs(clinical.age_years, clinical.resection, volumes)[None])[0])
