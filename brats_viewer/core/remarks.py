"""What the reader writes and marks for the report."""

from dataclasses import dataclass

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.series_values import SeriesValues

LONGEST_REMARK = 2000
MOST_KEY_IMAGES = 24

Point = tuple[float, ...]


@dataclass(frozen=True)
class KeyImage:
    """A view of one slice. It is drawn when the report is, so it shows the mask as it is then.

    `plane` is the axis that is cut. `centre` and `rulers` are in voxel coordinates; None is the default for the scan.
    """

    plane: int
    index: int
    channel: str
    window: tuple[float, float] | None = None
    centre: Point | None = None
    zoom: float = 1.0
    outlined: bool = True
    rulers: tuple[tuple[Point, ...], ...] = ()
    caption: str = ""

    @property
    def title(self) -> str:
        return f"{Plane(self.plane).title} {self.channel}, slice {self.index + 1}"


@dataclass(frozen=True)
class Remarks:
    """`findings` is the reader's own paragraph, or empty. `findings_basis` tells which case it was written for.

    `findings_release` is empty unless it was written with an earlier release, which measured otherwise.
    The `impression` is the reader's conclusion, and is never generated. Without an `impression_basis` it is taken to
    hold for any outline. `values` are of the study's other series.
    """

    comments: str = ""
    findings: str = ""
    findings_basis: str = ""
    key_images: tuple[KeyImage, ...] = ()
    impression: str = ""
    findings_release: str = ""
    values: tuple[SeriesValues, ...] = ()
    impression_basis: str = ""
