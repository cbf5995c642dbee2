"""The ways in which files number the tumour's compartments."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LabelScheme:
    """`meanings[value]` is the program's label for a file's value, or None where the scheme does not use it."""

    name: str
    description: str
    meanings: tuple[int | None, ...]
    post_treatment: bool = False

    @property
    def tag(self) -> str:
        """Written into an exported mask's header, so that it opens again without a question."""
        return f"BraTS Viewer labels={self.name}"

    def covers(self, value: int) -> bool:
        return value < len(self.meanings) and self.meanings[value] is not None


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        LabelScheme("brats2021", "BraTS 2017–2021: 1 necrosis, 2 oedema, 4 enhancing", (0, 1, 2, None, 4)),
        LabelScheme("brats2023", "BraTS 2023: 1 necrosis, 2 oedema, 3 enhancing", (0, 1, 2, 4)),
        LabelScheme(
            "brats2024",
            "BraTS 2024, after treatment: 1 non-enhancing, 2 FLAIR change, 3 enhancing, 4 cavity",
            (0, 1, 2, 4, 0),
            post_treatment=True,
        ),
        LabelScheme(
            "brats2015", "BraTS 2013–2016: 1 necrosis, 2 oedema, 3 non-enhancing, 4 enhancing", (0, 1, 2, 1, 4)
        ),
        LabelScheme("decathlon", "Decathlon: 1 oedema, 2 non-enhancing, 3 enhancing", (0, 2, 1, 4)),
        LabelScheme("deepbratumia", "DeepBraTumIA: 1 enhancing, 2 necrosis, 3 oedema", (0, 4, 1, 2)),
    )
}
OWN_SCHEME = SCHEMES["brats2021"]
