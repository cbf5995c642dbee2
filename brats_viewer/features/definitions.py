"""The title, unit and meaning of each kind of feature, apart from texture."""

from typing import NamedTuple

from brats_viewer.features.atlas.regions import REGIONS
from brats_viewer.features.radiomics.geometry import AXIS_ORDINALS, DIRECTIONS


class Feature(NamedTuple):
    key: str
    title: str
    unit: str
    meaning: str


SHAPE = (
    Feature("VoxelVolume", "Volume", "mm³", "Voxels counted"),
    Feature("MeshVolume", "Mesh volume", "mm³", "Volume inside the surface mesh"),
    Feature("SurfaceArea", "Surface area", "mm²", "Of the surface mesh, inner surfaces included"),
    Feature("SurfaceVolumeRatio", "Area / volume", "1/mm", "Lower is more compact"),
    Feature("Sphericity", "Sphericity", "", "1 for a ball; lower for thin or irregular shapes"),
    Feature("Maximum3DDiameter", "3D diameter", "mm", "Greatest span in any direction, across all lesions"),
    Feature("Maximum2DDiameterSlice", "Axial diameter", "mm", "Greatest span in an axial plane; not a RANO diameter"),
    Feature("Maximum2DDiameterColumn", "Coronal diameter", "mm", "Greatest span in a coronal plane"),
    Feature("Maximum2DDiameterRow", "Sagittal diameter", "mm", "Greatest span in a sagittal plane"),
    Feature("MajorAxisLength", "Major axis", "mm", "Four deviations along the first principal axis"),
    Feature("MinorAxisLength", "Minor axis", "mm", "Four deviations along the second principal axis"),
    Feature("LeastAxisLength", "Least axis", "mm", "Four deviations along the third principal axis"),
    Feature("Elongation", "Elongation", "", "Minor over major axis; lower is more elongated"),
    Feature("Flatness", "Flatness", "", "Least over major axis; lower is flatter"),
)

FIRST_ORDER = (
    Feature("Mean", "Mean", "", "Average intensity"),
    Feature("Median", "Median", "", "Middle intensity"),
    Feature("Minimum", "Minimum", "", "Darkest voxel"),
    Feature("10Percentile", "10th percentile", "", "A tenth of the voxels are darker"),
    Feature("90Percentile", "90th percentile", "", "A tenth of the voxels are brighter"),
    Feature("Maximum", "Maximum", "", "Brightest voxel"),
    Feature("Range", "Range", "", "Maximum less minimum"),
    Feature("InterquartileRange", "Interquartile range", "", "Spread of the middle half"),
    Feature("StandardDeviation", "Standard deviation", "", "Spread about the mean"),
    Feature("Variance", "Variance", "", "Standard deviation squared"),
    Feature("MeanAbsoluteDeviation", "Mean deviation", "", "Average distance from the mean"),
    Feature("RobustMeanAbsoluteDeviation", "Robust deviation", "", "Mean deviation within the 10th to 90th percentile"),
    Feature("Skewness", "Skewness", "", "Positive when the bright tail is the longer"),
    Feature("Kurtosis", "Kurtosis", "", "Weight of the tails; 3 for a normal distribution"),
    Feature("Entropy", "Entropy", "bits", "Unevenness of intensity, in bins of 25"),
    Feature("Uniformity", "Uniformity", "", "1 when all voxels fall in one bin"),
    Feature("RootMeanSquared", "Root mean square", "", "Typical distance from the brain's mean"),
    Feature("Energy", "Energy", "", "Sum of squared intensities"),
    Feature("TotalEnergy", "Total energy", "", "Energy times the volume of a voxel"),
)

HISTOGRAM = (
    *(f for f in FIRST_ORDER if f.key in ("Mean", "Variance", "StandardDeviation", "Skewness", "Kurtosis", "Entropy")),
    Feature("Mode", "Histogram peak", "", "Middle of the fullest bin"),
)

GEOMETRY = (
    Feature("Volume", "Volume", "mm³", "Voxels counted"),
    Feature("TumourShare", "Share of the tumour", "", "Volume over that of the whole tumour"),
    Feature("BrainShare", "Share of the brain", "", "Volume over that of the brain"),
    *(
        Feature(f"Centroid{way}", f"Centroid, {way.lower()}", "mm", "From the centre of the brain")
        for way in DIRECTIONS
    ),
    *(
        feature
        for axis in AXIS_ORDINALS
        for feature in (
            Feature(f"{axis}AxisLength", f"{axis} axis length", "mm", "Of the ellipsoid with the same spread"),
            Feature(f"{axis}Eigenvalue", f"{axis} eigenvalue", "mm²", "Variance of position along that principal axis"),
            *(
                Feature(f"{axis}Axis{way}", f"{axis} axis, {way.lower()}", "", "Component of the axis' unit vector")
                for way in DIRECTIONS
            ),
        )
    ),
    Feature("MeridionalEccentricity", "Meridional eccentricity", "", "Of the longest and shortest axes; 0 is round"),
    Feature("EquatorialEccentricity", "Equatorial eccentricity", "", "Of the two longest axes; 0 is round"),
)

FRACTAL = (
    Feature("Dimension", "Fractal dimension", "", "Near 3 for a solid, 2 for a sheet; lower when ragged"),
    Feature("Ratio", "Fractal ratio", "", "The necrosis' dimension over that of the tumour core"),
)

RIM = (
    Feature("SphericalWidth", "Spherical rim width", "mm", "If core and necrosis were concentric balls"),
    Feature("MeanWidth", "Mean rim width", "mm", "From the necrosis to the outside of the core"),
    Feature("FirstQuartileWidth", "Rim width, first quartile", "mm", "A quarter of the rim is thinner"),
    Feature("MedianWidth", "Median rim width", "mm", "Half of the rim is thinner"),
    Feature("ThirdQuartileWidth", "Rim width, third quartile", "mm", "A quarter of the rim is thicker"),
    Feature("MaximumWidth", "Greatest rim width", "mm", "Where the rim is thickest"),
    Feature("InterquartileWidth", "Interquartile rim width", "mm", "Third less first quartile"),
    Feature("QuartileRatio", "Quartile ratio", "", "First over third quartile; 1 for an even rim"),
    Feature("GeometricHeterogeneity", "Geometric heterogeneity", "", "Greatest less third quartile, over greatest"),
)

RATIO_PARTS = {"et": "enhancing", "ncr": "necrosis", "ed": "oedema", "wt": "whole tumour"}
RATIO_PAIRS = (("et", "ncr"), ("et", "ed"), ("ncr", "ed"), ("et", "wt"), ("ncr", "wt"), ("ed", "wt"))
RATIOS = tuple(
    Feature(f"{a}_to_{b}", f"{RATIO_PARTS[a].capitalize()} / {RATIO_PARTS[b]}", "", "One volume over the other")
    for a, b in RATIO_PAIRS
)

FOCI = (Feature("foci", "Foci of tumour core", "", "Pieces that span 10 mm every way, and at least one"),)

_ATLAS_WORDS = {
    "Inf-Lat-Vent": "temporal horn",
    "VentralDC": "ventral diencephalon",
    "-Proper": "",
    "-area": "",
    "CC_": "Corpus callosum, ",
}


def _atlas_title(name: str) -> str:
    for short, plain in _ATLAS_WORDS.items():
        name = name.replace(short, plain)
    title = name.replace("-", " ").replace("_", " ").capitalize()
    return {"Csf": "Cerebrospinal fluid", "Wm hypointensities": "White matter hypointensities"}.get(title, title)


ATLAS = tuple(Feature(name, _atlas_title(name), "", "Share of it that enhancing tumour occupies") for name in REGIONS)
