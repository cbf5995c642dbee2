"""The title and meaning of each texture feature."""

import re

from brats_viewer.features.definitions import Feature
from brats_viewer.features.radiomics.texture_formulas import DEPENDENCE_NAMES, RUN_NAMES, ZONE_NAMES

_TITLES = {
    "Id": "Inverse difference",
    "Idn": "Inverse difference, normalised",
    "Idm": "Inverse difference moment",
    "Idmn": "Inverse diff. moment, normalised",
    "Imc1": "Informational correlation 1",
    "Imc2": "Informational correlation 2",
    "MCC": "Maximal correlation",
}
_CO_OCCURRENCE = {
    "Autocorrelation": "High when neighbours are both bright",
    "JointAverage": "Mean grey level of neighbouring pairs",
    "ClusterProminence": "Weight of unusually bright or dark clusters",
    "ClusterShade": "Positive when bright clusters outweigh dark ones",
    "ClusterTendency": "How far similar greys group together",
    "Contrast": "Mean squared difference between neighbours",
    "Correlation": "1 when a voxel predicts its neighbour linearly",
    "DifferenceAverage": "Mean difference between neighbours",
    "DifferenceEntropy": "Randomness of the differences between neighbours",
    "DifferenceVariance": "Spread of the differences between neighbours",
    "JointEnergy": "High when a few pairs of greys dominate",
    "JointEntropy": "Randomness of neighbouring pairs",
    "Imc1": "From 0 to −1 as neighbours depend on each other",
    "Imc2": "From 0 to 1 as neighbours depend on each other",
    "Idm": "Local evenness, falling with the squared difference",
    "Idmn": "Local evenness by squared difference over the greys",
    "Id": "Local evenness, falling with the difference",
    "Idn": "Local evenness, relative to the number of greys",
    "InverseVariance": "High when neighbours differ, but only a little",
    "MaximumProbability": "Share of the commonest pair of greys",
    "SumAverage": "Mean sum of two neighbours' greys",
    "SumEntropy": "Randomness of the sums of neighbours",
    "SumSquares": "Variance of grey among neighbouring pairs",
    "MCC": "1 when some function of a voxel predicts its neighbour",
}
_GREY_TONE = {
    "Coarseness": "High when voxels are like their surroundings",
    "Contrast": "High with a wide range and steep local changes",
    "Busyness": "How fast grey changes from voxel to voxel",
    "Complexity": "High with many different local patterns",
    "Strength": "High with slow changes between distinct greys",
}
# In the order of `texture_formulas.emphases`.
_EMPHASES = (
    *(f"High with many {kind} {{things}}" for kind in ("{small}", "{large}", "dark", "bright")),
    *(f"High with many {size}, {grey} {{things}}" for size in ("{small}", "{large}") for grey in ("dark", "bright")),
    "High when the {things} share a few greys",
    "High when the {things} share a few sizes",
    "From 0 to 1 as the {things} share one size",
    "Spread of grey among the {things}",
    "Spread of size among the {things}",
    "Randomness of the {things}' greys and sizes",
    "From 0 to 1 as the {things} share one grey",
    "Number of {things} per voxel; high for a fine texture",
)


def _features(meanings: dict[str, str]) -> tuple[Feature, ...]:
    def title(key: str) -> str:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).capitalize().replace("Gray", "Grey").replace("gray", "grey")
        return _TITLES.get(
            key, words.replace("non uniformity", "non-uniformity").replace(" normalized", ", normalised")
        )

    return tuple(Feature(key, title(key), "bits" if "Entropy" in key else "", text) for key, text in meanings.items())


def _emphases(names: tuple[str, ...], **words: str) -> tuple[Feature, ...]:
    return _features({name: meaning.format(**words) for name, meaning in zip(names, _EMPHASES, strict=False)})


TEXTURES = {
    "glcm": ("co-occurrence", _features(_CO_OCCURRENCE)),
    "glrlm": ("run length", _emphases(RUN_NAMES, things="runs", small="short", large="long")),
    "glszm": ("size zone", _emphases(ZONE_NAMES, things="zones", small="small", large="large")),
    "gldm": ("dependence", _emphases(DEPENDENCE_NAMES, things="patches", small="uneven", large="even")),
    "ngtdm": ("grey tone", _features(_GREY_TONE)),
}
