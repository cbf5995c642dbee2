"""Each model beside its peer, on the CPU: python -m benchmarks.segmentation PATIENTS [CASCADE_FILES]

Images in memory to labels, warm. The default runs on every patient, the slow ones on the second.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
from monai.inferers import SlidingWindowInferer
from monai.networks.nets import SegResNet
from monai.transforms import DivisiblePad, NormalizeIntensity

from benchmarks.common import patient_folders
from brats_viewer import SegmentationOptions, load_study, segment
from brats_viewer.core.study import Study
from brats_viewer.runtime.paths import HOME_VARIABLE
from brats_viewer.segmentation import inference
from brats_viewer.segmentation.models.installing import import_model
from brats_viewer.segmentation.networks import cascade, pixelnet
from tests.plain_networks import PlainAnisotropicNet, pixelnet_by_stage

# With one thread, CPU time is the fairer measure on a busy machine.
CLOCK = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
PLAIN = {
    "pixelnet": patch.object(pixelnet.PixelNet, "classify", pixelnet_by_stage),
    "cascade": patch.object(cascade, "AnisotropicNet", PlainAnisotropicNet),
}


def mean_seconds(work: Callable[[Study], object], studies: list[Study]) -> float:
    times = []
    for study in studies:
        began = CLOCK()
        work(study)
        times.append(CLOCK() - began)
    return statistics.mean(times)


def ours(model: str, studies: list[Study], *, plain: bool = False) -> float:
    options = SegmentationOptions(model, "cpu")
    with ExitStack() as changes:
        if plain:
            changes.enter_context(PLAIN[model])
        inference._loaded.clear()
        inference.warm_up(options, print)
        if model == "unet":
            segment(studies[0], options)
        return mean_seconds(partial(segment, options=options), studies)


@torch.inference_mode()
def monai(studies: list[Study], cropped: bool) -> float:
    """The bundle brats_mri_segmentation, with random weights, which do not affect the time."""
    network = SegResNet(blocks_down=(1, 2, 2, 4), blocks_up=(1, 1, 1), init_filters=16, in_channels=4, out_channels=3)
    normalise, window = NormalizeIntensity(nonzero=True, channel_wise=True), SlidingWindowInferer((240, 240, 160))

    def run(study: Study) -> object:
        box = study.brain_box if cropped else ...
        images = normalise(np.array([scan.array[box] for scan in study.scans.values()], np.float32))
        logits = network(DivisiblePad(8)(images)[None]) if cropped else window(images[None], network)
        return logits.sigmoid() > 0.5

    network.eval()(torch.zeros(1, 4, 32, 32, 32))
    return mean_seconds(run, studies)


def main(patients: str, cascade_files: str | None = None) -> None:
    studies = [load_study(folder) for folder in patient_folders(patients)]
    peers = {"MONAI as its bundle runs it": monai(studies[:2], False), "cropped": monai(studies[:3], True)}
    rows = [("unet", studies, peers)]
    with TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        if cascade_files:
            import_model(Path(cascade_files))
        for model in ("pixelnet", "cascade") if cascade_files else ("pixelnet",):
            rows.append((model, studies[1:2], {"plain": ours(model, studies[1:2], plain=True)}))
        for model, timed, peers in rows:
            seconds = ours(model, timed)
            ratios = "; ".join(f"{peer} {theirs:.2f} s, {theirs / seconds:.1f}x" for peer, theirs in peers.items())
            print(f"{model}: {seconds:.2f} s; {ratios}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
