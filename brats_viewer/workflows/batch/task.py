"""One patient of a batch, as a worker gets it and as it comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from brats_viewer import __version__
from brats_viewer.case.patient import Treatment
from brats_viewer.core.clinical import Clinical
from brats_viewer.export.report.style import ReportStyle
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.survival.choice import SurvivalChoice


@dataclass(frozen=True)
class BatchOptions:
    segmentation: SegmentationOptions
    survival: SurvivalChoice
    style: ReportStyle
    pyradiomics_params: Path | None = None
    criteria: str | None = None
    version: str = __version__

    def files(self) -> list[Path]:
        """Those that results depend on, and that can change under the same name."""
        from brats_viewer.segmentation.models.library import installed_card
        from brats_viewer.survival.library import model_files

        survival = model_files().get(self.survival.model, Path(self.survival.model))
        return [survival, *filter(None, [self.pyradiomics_params]), installed_card(self.segmentation.model).weights]


class Task(NamedTuple):
    """`shown_id` names its folder and its row: the `id` itself, or a pseudonym."""

    id: str
    shown_id: str
    place: Path
    clinical: Clinical
    options: BatchOptions
    treatments: tuple[Treatment, ...] = ()


class TaskOutcome(NamedTuple):
    """The files travel back as bytes, so only one process ever writes. Each visit has a fingerprint and a row."""

    fingerprints: list[str]
    files: dict[str, bytes]
    rows: list[dict[str, object]]
    lesion_rows: list[dict[str, object]]
