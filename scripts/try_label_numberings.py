"""How often a label map is read right, wrong or asked about: `python scripts/try_label_numberings.py COHORT`.

Each patient's label map is given every numbering with the values 1 to 4, under ten names.
"""

import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

from brats_viewer.core.label_schemes import OWN_SCHEME
from brats_viewer.intake.label_maps.appearance import appearances
from brats_viewer.intake.label_maps.numbering import (
    Labels,
    Looks,
    lies_on_healthy_brain,
    schemes_named_in,
    settle_numbering,
)
from brats_viewer.training.segmentation.patients import cohort_patients

NAMES = (
    *("mask", "BraTS2021_00001_seg", "BraTS-GLI-00001-000-seg", "BraTS-GLI-00001-100-seg", "BraTS-PED-00001-000-seg"),
    *("BRATS_001", "VSD.Brain.OT", "nnunet", "hd-glio", "deepbratumia"),
)


def outcome(looks: Looks, truth: Labels, name: str) -> str:
    """`looks` are by the true label, and `truth` gives that label for each value of the renumbered file."""
    by_value = {value: looks[label] for value, label in truth.items()}
    settled = settle_numbering(by_value, schemes_named_in(name))
    if settled is None:
        return "asked"
    return "right" if settled.scheme.mapping(by_value) == truth else "wrong"


def main(cohort: Path) -> None:
    tallies: dict[str, Counter[str]] = {}

    def count(trial: str, result: str) -> None:
        tallies.setdefault(trial, Counter())[result] += 1

    for patient in cohort_patients(cohort):
        study, labels = patient.read()
        looks = appearances(labels, study)
        # The training pack stores every patient in BraTS 2021's numbering, whatever it was published in.
        scheme = next(iter(schemes_named_in(patient.name)), OWN_SCHEME)
        published = {scheme.meanings.index(label): label for label in looks}
        count("Own name's numbering, own name", outcome(looks, published, patient.name))
        count("Own name's numbering, neutral name", outcome(looks, published, "mask"))
        for values in permutations(range(1, 5), len(looks)):
            for name in NAMES:
                count("Any numbering, any name", outcome(looks, dict(zip(values, looks, strict=True)), name))

        mirrored = labels.copy()
        mirrored[study.brain_box] = labels[study.brain_box][::-1]
        mirrored_looks = appearances(mirrored, study)
        count("Mirrored, own name", "asked" if outcome(mirrored_looks, published, patient.name) == "asked" else "used")
        count("Mirrored, called healthy", "yes" if lies_on_healthy_brain(mirrored_looks) else "no")
        count("As published, called healthy", "yes" if lies_on_healthy_brain(looks) else "no")
    for trial, tally in tallies.items():
        print(f"{trial}: {', '.join(f'{number} {result}' for result, number in sorted(tally.items()))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
