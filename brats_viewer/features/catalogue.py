"""Every feature's name, grouped by what it is measured on, and the papers' sets."""

from collections.abc import Iterator
from typing import NamedTuple

from brats_viewer.core.labels import TUMOUR_COMPARTMENTS, Region
from brats_viewer.core.study import Sequence
from brats_viewer.features import definitions
from brats_viewer.features.definitions import Feature
from brats_viewer.features.radiomics.texture_definitions import TEXTURES

ORIGINAL, FILTERED = IMAGES = ("original", "log-sigma-1-0-mm-3D")
INTENSITY_SCALE = "Intensities are 100 × z: 0 is the brain's mean and 100 is one standard deviation above it."


COMPARTMENTS = tuple(part.region for part in TUMOUR_COMPARTMENTS)
GEOMETRIC_REGIONS = (*COMPARTMENTS, Region.WHOLE, Region.UNENHANCED)


class FeatureGroup(NamedTuple):
    """Features that are computed together. Each one's name is `prefix`, an underscore and its key."""

    prefix: str
    title: str
    region: Region
    features: tuple[Feature, ...]
    sequence: Sequence | None = None

    def name(self, feature: Feature) -> str:
        return f"{self.prefix}_{feature.key}"


class Entry(NamedTuple):
    group: FeatureGroup
    feature: Feature

    @property
    def title(self) -> str:
        return f"{self.group.title}: {self.feature.title}"


def _groups() -> Iterator[FeatureGroup]:
    for region in COMPARTMENTS:
        yield FeatureGroup(f"{region.code}_original_shape", f"{region.title}, shape", region, definitions.SHAPE)
    yield FeatureGroup("rim", "Enhancing rim", Region.ENHANCING, definitions.RIM)
    yield FeatureGroup("ratio", "Volume ratios", Region.WHOLE, definitions.RATIOS)
    yield FeatureGroup("core", "Multifocality", Region.CORE, definitions.FOCI)
    yield FeatureGroup("atlas", "Atlas regions", Region.ENHANCING, definitions.ATLAS)
    for region in GEOMETRIC_REGIONS:
        yield FeatureGroup(f"{region.code}_geometry", f"{region.title}, geometry", region, definitions.GEOMETRY)
    yield FeatureGroup("ncr_fractal", "Necrosis, fractal", Region.NECROSIS, definitions.FRACTAL)
    for scan in Sequence:
        title = f"{Region.WHOLE.title}, {scan.title}, histogram"
        yield FeatureGroup(f"wt_{scan.value}_histogram", title, Region.WHOLE, definitions.HISTOGRAM, scan)
    families = {"firstorder": ("intensity", definitions.FIRST_ORDER), **TEXTURES}
    for region in COMPARTMENTS:
        for scan in Sequence:
            for image in IMAGES:
                source = f"{region.title}, {scan.title}{' LoG' if image == FILTERED else ''}"
                for key, (title, features) in families.items():
                    yield FeatureGroup(
                        f"{region.code}_{scan.value}_{image}_{key}", f"{source}, {title}", region, features, scan
                    )


GROUPS = {group.prefix: group for group in _groups()}
CATALOGUE = {group.name(feature): Entry(group, feature) for group in GROUPS.values() for feature in group.features}
