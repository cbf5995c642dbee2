"""Every set of inputs that was tried for the default model: try_survival_inputs.py WORK/cohorts.csv

The table is the one that fit_survival_model.py writes. Each line is the concordance in the left-out cohorts.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from brats_viewer.survival.curves import class_index
from brats_viewer.survival.inputs import DEFAULT_INPUTS
from brats_viewer.training.survival.evaluation import Evaluation, cohorts_left_out, evaluate
from brats_viewer.training.survival.fitting import Candidates, SurvivalRecipe
from brats_viewer.training.survival.patients import Patients
from brats_viewer.training.survival.recipes import all_patients, complete
from brats_viewer.training.survival.sources import joined_tables

BASE = ("age", "resection_gtr", "resection_biopsy", "log_enhancing_ml")
NOT_MEASURED = ("male", "deep_white_matter", "ependymal", "crosses_midline", "satellites", "central", "left")
NOT_MEASURED += ("roundness", "fragmentation")


def recipe(*names: str) -> SurvivalRecipe:
    return SurvivalRecipe("cox", Candidates(names), "")


def with_derived(patients: Patients) -> tuple[Patients, list[str]]:
    """Also the names of the candidates that the product could measure."""
    column = dict(zip(patients.names, patients.values.T, strict=True))
    enhancing, necrosis, oedema = (column[f"{code}_mm3"] / 1000 for code in ("et", "ncr", "ed"))
    core = enhancing + necrosis
    derived = {
        "log_necrosis": np.log1p(necrosis),
        "log_oedema": np.log1p(oedema),
        "necrosis_share_of_core": necrosis / core,
        "enhancing_share_of_whole": enhancing / (core + oedema),
        "core_share_of_whole": core / (core + oedema),
        "rim_width": np.cbrt(core) - np.cbrt(necrosis),
        "age_squared": (column["age"] - 60) ** 2,
        "years_over_65": (column["age"] - 65).clip(0),
        "volume_if_not_gtr": (1 - column["resection_gtr"]) * (column["log_enhancing_ml"] - 2.8),
    }
    measurable = ["mgmt_methylated", "multifocal", *derived]
    column |= derived | {"fragmentation": 1 - column["largest_piece_mm3"] / column["et_mm3"]}
    return replace(patients, names=tuple(column), values=np.column_stack(list(column.values()))), measurable


def left_out(patients: Patients, *names: str) -> Evaluation:
    return evaluate([recipe(*names)], patients, cohorts_left_out(patients))[0]


def chosen_without(cohort: str, patients: Patients, candidates: list[str]) -> tuple[str, ...]:
    """Forward selection that sees the other two cohorts only, each predicted from the other."""
    others, chosen = patients.rows(patients.cohorts != cohort), BASE[:3]
    while True:
        trials = [chosen, *((*chosen, name) for name in candidates if name not in chosen)]
        best = max(trials, key=lambda names: left_out(others, *names).mean("concordance"))
        if best == chosen:
            return chosen
        chosen = best


def show(title: str, concordances: np.ndarray) -> None:
    print(f"| {title} |", *(f"{value:.3f} |" for value in (*concordances, np.mean(concordances))))


if __name__ == "__main__":
    everybody = all_patients(joined_tables([Path(sys.argv[1])], print), print)
    patients, measurable = with_derived(complete(everybody, [recipe(*BASE)], print))
    cohorts = np.unique(patients.cohorts).tolist()
    print("| inputs |", " | ".join(cohorts), "| mean |")
    variants = {"age": ("age",), "base": BASE, "base + both other volumes": (*BASE, "log_necrosis", "log_oedema")}
    variants |= {f"base + {name}": (*BASE, name) for name in (*measurable, *NOT_MEASURED)}
    variants["default"] = DEFAULT_INPUTS
    variants |= {
        f"default + {n}": (*DEFAULT_INPUTS, n) for n in ("age_squared", "crosses_midline", "deep_white_matter")
    }
    for title, names in variants.items():
        show(title, left_out(patients, *names).by_part["concordance"])
    nested = [chosen_without(cohort, patients, [BASE[3], *measurable]) for cohort in cohorts]
    show("nested", [left_out(patients, *names).by_part["concordance"][n] for n, names in enumerate(nested)])
    print("Chosen in the nested way:", *nested, sep="\n")

    for names in (DEFAULT_INPUTS, ("age",)):
        result = left_out(patients, *names)
        by_median = replace(result, classes=class_index(result.days)).mean("accuracy")
        print(f"{names}: the likeliest class is right for {result.mean('accuracy'):.3f}, the median's {by_median:.3f}")
