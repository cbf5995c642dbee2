"""The ways in which files number the tumour's compartments."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from brats_viewer.core.labels import BACKGROUND, Compartment
from brats_viewer.core.segmentation import UNDIVIDED

_ENHANCING, _NECROSIS = Compartment.ENHANCING, Compartment.NECROSIS
_OEDEMA, _CAVITY = Compartment.OEDEMA, Compartment.CAVITY


@dataclass(frozen=True)
class LabelScheme:
    """`meanings[value]` is the program's label for a file's value, or None where the scheme does not use it."""

    name: str
    description: str
    meanings: tuple[int | None, ...]
    post_treatment: bool = False

    @property
    def title(self) -> str:
        return self.description.split(":")[0]

    @property
    def tag(self) -> str:
        """Written into an exported mask's header, so that it opens again without a question."""
        return f"BraTS Viewer labels={self.name}"

    def covers(self, value: int) -> bool:
        return value < len(self.meanings) and self.meanings[value] is not None

    def mapping(self, values: Iterable[int]) -> dict[int, int]:
        """The label of each of `values` that the scheme covers."""
        return {value: self.meanings[value] or BACKGROUND for value in values if self.covers(value)}


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        LabelScheme(
            "brats2021",
            "BraTS 2017–2021: 1 necrosis, 2 oedema, 4 enhancing, and 5 for a cavity",
            (BACKGROUND, _NECROSIS, _OEDEMA, None, _ENHANCING, _CAVITY),
        ),
        LabelScheme(
            "brats2023", "BraTS 2023: 1 necrosis, 2 oedema, 3 enhancing", (BACKGROUND, _NECROSIS, _OEDEMA, _ENHANCING)
        ),
        LabelScheme(
            "brats2024",
            "BraTS 2024, after treatment: 1 non-enhancing, 2 FLAIR change, 3 enhancing, 4 cavity",
            (BACKGROUND, _NECROSIS, _OEDEMA, _ENHANCING, _CAVITY),
            post_treatment=True,
        ),
        LabelScheme(
            "brats2015",
            "BraTS 2013–2016: 1 necrosis, 2 oedema, 3 non-enhancing, 4 enhancing",
            (BACKGROUND, _NECROSIS, _OEDEMA, _NECROSIS, _ENHANCING),
        ),
        LabelScheme(
            "bratsped",
            "BraTS-PED: 1 enhancing, 2 non-enhancing, 3 cyst, 4 oedema",
            (BACKGROUND, _ENHANCING, _NECROSIS, _NECROSIS, _OEDEMA),
        ),
        LabelScheme(
            "decathlon",
            "Decathlon: 1 oedema, 2 non-enhancing, 3 enhancing",
            (BACKGROUND, _OEDEMA, _NECROSIS, _ENHANCING),
        ),
        LabelScheme(
            "nnunet", "nnU-Net: 1 oedema, 2 necrosis, 3 enhancing", (BACKGROUND, _OEDEMA, _NECROSIS, _ENHANCING)
        ),
        LabelScheme(
            "deepbratumia",
            "DeepBraTumIA: 1 enhancing, 2 necrosis, 3 oedema",
            (BACKGROUND, _ENHANCING, _NECROSIS, _OEDEMA),
        ),
        LabelScheme("hdglio", "HD-GLIO: 1 FLAIR change, 2 enhancing", (BACKGROUND, _OEDEMA, _ENHANCING)),
    )
}
OWN_SCHEME = SCHEMES["brats2021"]


def scheme_key(name: str) -> str:
    """A scheme's name as `SCHEMES` has it, from one typed as its makers write it: "HD-GLIO", "BraTS 2023"."""
    return re.sub(r"[\s_-]", "", name).lower()


def spelled_out(mapping: Mapping[int, int]) -> str:
    """From a file's values to labels, as `--labels` takes it: "1=oedema, 2=enhancing, 7=ignore"."""
    return ", ".join(f"{value}={label_word(label)}" for value, label in sorted(mapping.items()))


def label_word(label: int) -> str:
    if label == UNDIVIDED:
        return "tumour"
    return Compartment(label).region.key if label else "ignore"
