"""The steps that run a network, which the window hands to a helper process without importing torch."""

from pathlib import Path

import numpy as np

from brats_viewer.core.study import Sequence
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.models.cards import Card
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.segmentation.prediction import Prediction


def warm_up(options: SegmentationOptions, progress: Progress) -> None:
    from brats_viewer.segmentation import inference

    inference.warm_up(options, progress)


def check(card: Card, progress: Progress) -> None:
    from brats_viewer.segmentation import inference

    inference.check(card, progress)


def predict(
    images: dict[Sequence, np.ndarray],
    ceilings: dict[Sequence, float],
    options: SegmentationOptions,
    progress: Progress,
) -> Prediction:
    from brats_viewer.segmentation import inference

    return inference.predict(images, ceilings, options, progress)


def convert_monai(source: Path, destination: Path, progress: Progress) -> None:
    from brats_viewer.segmentation.networks import monai

    monai.convert(source, destination, progress)
