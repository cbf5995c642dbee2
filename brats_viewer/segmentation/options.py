"""What a user can choose, known without importing anything slow."""

from dataclasses import dataclass

from brats_viewer.core.errors import InputError
from brats_viewer.segmentation.models import AUTO, NAMES_OF_THE_DEFAULT

DEVICES = ("auto", "cpu", "cuda", "mps")


@dataclass(frozen=True)
class SegmentationOptions:
    """`model` is a name that `brats-viewer models list` shows, a training run's folder, or "auto" for the default."""

    model: str = AUTO
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.model.lower() in NAMES_OF_THE_DEFAULT:
            object.__setattr__(self, "model", AUTO)
        else:
            from brats_viewer.segmentation.models.library import installed_card

            installed_card(self.model)
        if self.device not in DEVICES:
            raise InputError(f"The device '{self.device}' is not one of {', '.join(DEVICES)}.")


DEFAULT_OPTIONS = SegmentationOptions()
