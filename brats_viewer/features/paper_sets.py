"""The features that the two papers name. Both add the patient's age, which is a clinical entry."""

from collections.abc import Iterable
from functools import cache

from brats_viewer.core.labels import Region
from brats_viewer.features.catalogue import CATALOGUE, FILTERED, Entry, FeatureGroup
from brats_viewer.features.definitions import Feature

AGE = "age"
_SPELLINGS = {"edema": "oedema", "tumor": "tumour", "t1ce": "t1c", "t1gd": "t1c"}

SUTER_ALL = tuple(
    name for name in CATALOGUE if FILTERED in name or "_shape_" in name or name.startswith(("rim_", "ratio_", "atlas_"))
)

# Table 1, from the most important down. * stands for the filtered image.
_SUTER_TABLE = """
ed_original_shape_Sphericity atlas_Optic-Chiasm ed_t2_*_glszm_SmallAreaLowGrayLevelEmphasis
et_flair_*_glcm_Correlation ncr_t1c_*_glcm_ClusterShade et_t1c_*_gldm_SmallDependenceHighGrayLevelEmphasis
ncr_t1_*_glcm_Correlation ed_t1_*_firstorder_Maximum ed_t1c_*_firstorder_Maximum atlas_Left-Amygdala
ncr_t1_*_glcm_Imc1 ncr_t1c_*_gldm_LargeDependenceLowGrayLevelEmphasis ed_t2_*_glcm_ClusterShade
ed_t1_*_glcm_InverseVariance et_t2_*_gldm_SmallDependenceHighGrayLevelEmphasis et_t2_*_firstorder_Median
ed_t1_*_ngtdm_Busyness ncr_t1c_*_glcm_Correlation atlas_Right-vessel et_flair_*_glszm_LargeAreaLowGrayLevelEmphasis
atlas_Right-Caudate ed_flair_*_glcm_DifferenceVariance atlas_Right-Cerebellum-Cortex ed_t2_*_glcm_ClusterProminence
ed_original_shape_Maximum2DDiameterSlice et_flair_*_glcm_Idn ed_flair_*_firstorder_Skewness et_t1_*_firstorder_Median
atlas_Right-VentralDC
"""
SUTER_30 = (AGE, *_SUTER_TABLE.replace("*", FILTERED).split())

ISLAM_50 = (
    *(
        name
        for name, (group, feature) in CATALOGUE.items()
        if group.prefix in ("ncr_geometry", "ed_geometry", "ne_geometry")
        and ("Axis" in feature.key or "Centroid" in feature.key)
    ),
    *(f"wt_flair_histogram_{key}" for key in ("Kurtosis", "Entropy", "Mode")),
    "ncr_fractal_Dimension",
    AGE,
)

FEATURE_SETS = {
    "All features": tuple(CATALOGUE),
    "Suter’s 30": SUTER_30,
    "Islam’s 50": ISLAM_50,
    "All of Suter’s": (AGE, *SUTER_ALL),
}

_AGE_ENTRY = Entry(
    FeatureGroup("", "Clinical", Region.WHOLE, ()),
    Feature(AGE, "Age", "years", "As entered, or from the scans' header"),
)


def entry_of(name: str) -> Entry:
    return _AGE_ENTRY if name == AGE else CATALOGUE[name]


def search(names: Iterable[str], text: str) -> list[str]:
    """Those whose name or title has every word of `text`."""
    words = [_SPELLINGS.get(word, word) for word in text.casefold().split()]
    return [name for name in names if all(word in _search_text(name) for word in words)]


@cache
def _search_text(name: str) -> str:
    return f"{name} {entry_of(name).title}".casefold()
