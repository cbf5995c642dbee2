"""The numbers that a reader signed, as plain values that no later release or model can change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from brats_viewer import __version__
from brats_viewer.core.labels import Compartment, Region, TumourVolumes
from brats_viewer.features.lesions.findings import Findings, Lesion


@dataclass(frozen=True)
class SignedLesion:
    """`diameters_mm` are of enhancing tumour, the long one first; None where there are none."""

    id: int
    volume_ml: float
    diameters_mm: tuple[float, ...] | None
    measurable: bool
    flair_diameters_mm: tuple[float, ...] | None
    target: bool

    @classmethod
    def of(cls, lesion: Lesion) -> Self:
        enhancing, flair = (pair.lengths_mm if pair else None for pair in (lesion.diameters, lesion.flair_diameters))
        return cls(lesion.id, lesion.volume_ml, enhancing, lesion.measurable, flair, lesion.target)


@dataclass(frozen=True)
class SignedNumbers:
    """`volumes_ml` are by `Region.key`, and None where withheld. `model_sha256` is None unless a model outlined."""

    release: str
    model_sha256: str | None
    volumes_ml: Mapping[str, float | None]
    lesions: tuple[SignedLesion, ...]

    @classmethod
    def of(cls, volumes: TumourVolumes, findings: Findings, model_sha256: str | None) -> Self:
        """As this release computes them. `findings` have the reader's diameters where there are any."""
        volumes_ml = {compartment.region.key: volumes.of(compartment) for compartment in Compartment}
        volumes_ml |= {Region.CORE.key: volumes.core_ml, Region.WHOLE.key: volumes.whole_ml}
        lesions = tuple(map(SignedLesion.of, findings.lesions))
        return cls(__version__, model_sha256, volumes_ml, lesions)

    def changed_volumes(self, now: Self) -> list[str]:
        """The keys of the signed volumes that differ `now`. One that was not signed at all is no difference."""
        return [key for key, signed_ml in self.volumes_ml.items() if now.volumes_ml.get(key) != signed_ml]

    def agree_with(self, now: Self) -> bool:
        return not self.changed_volumes(now) and self.lesions == now.lesions
