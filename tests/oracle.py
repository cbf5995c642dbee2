"""pyradiomics' values for a study and a mask, under the product's names."""

import logging

import SimpleITK
from radiomics import firstorder, imageoperations
from radiomics.featureextractor import RadiomicsFeatureExtractor

from brats_viewer import Compartment

logging.getLogger("radiomics").setLevel(logging.ERROR)


def make_extractor():
    """Its default features and the standard deviation, on the unfiltered image."""
    extractor = RadiomicsFeatureExtractor(binWidth=25, minimumROIDimensions=1, additionalInfo=False)
    extractor.enableFeaturesByName(firstorder=list(firstorder.RadiomicsFirstOrder.getFeatureNames()))
    return extractor


def normalised_image(array, box=...):
    tissue = array[array != 0].astype(float)
    return SimpleITK.GetImageFromArray(100 * (array[box].T - tissue.mean()) / tissue.std())


def pyradiomics_values(study, labels, box=..., original=True):
    """Each sequence is filtered once, within `box`, and shape is computed once."""
    extractor, mask, values = make_extractor(), SimpleITK.GetImageFromArray(labels[box].T), {}
    bounds = {
        part: imageoperations.checkMask(mask, mask, label=int(part), minimumROIDimensions=1)[0]
        for part in Compartment
        if (labels == part).sum() >= 8
    }
    for part, bound in bounds.items():
        shape = extractor.computeShape(mask, mask, bound, label=int(part))
        values |= {f"{part.code}_{name}": value for name, value in shape.items()}
    for sequence, scan in study.scans.items():
        image = normalised_image(scan.array, box)
        images = [(image, "original", {})] * original + [*imageoperations.getLoGImage(image, mask, sigma=[1.0])]
        for derived, kind, _ in images:
            for part, bound in bounds.items():
                cropped = imageoperations.cropToTumorMask(derived, mask, bound)
                found = extractor.computeFeatures(*cropped, kind, binWidth=25, label=int(part))
                values |= {f"{part.code}_{sequence.value}_{name}": value for name, value in found.items()}
    return {name: float(value) for name, value in values.items()}
