"""The U-Net in numpy against the one in torch, which is what a GPU runs."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from brats_viewer.core.study import Sequence
from brats_viewer.demo.phantom import generate_phantom
from brats_viewer.runtime.progress import no_progress
from brats_viewer.runtime.winograd import WinogradBlock
from brats_viewer.segmentation import inference
from brats_viewer.segmentation.models.library import find_card


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 6, 9), (4, 4, 70), (5, 21, 31), (10, 13, 61), (9, 40, 7)])
@torch.inference_mode()
def test_winograds_convolution_equals_the_plain_one(shape):
    torch.manual_seed(0)
    plain, voxels = torch.nn.Conv3d(5, 7, 3, padding=1), torch.randn(*shape, 5)
    block = WinogradBlock(plain.weight.permute(2, 3, 4, 1, 0).numpy(), plain.bias.numpy())
    np.testing.assert_allclose(block(voxels.numpy()), plain(voxels.movedim(-1, 0)).relu().movedim(0, -1), atol=5e-5)


@pytest.mark.parametrize("box", [np.s_[70:145, 60:150, 60:121], np.s_[105:118, 90:140, 85:100]], ids=["thick", "thin"])
def test_numpy_and_torch_give_the_same_probabilities(box, monkeypatch):
    card = find_card("unet")
    always_mirrored = {**card.settings.search, "mirror_from_uncertain_share": 0}
    card = replace(card, settings=replace(card.settings, search=always_mirrored))
    images = {sequence: image[box] for sequence, image in generate_phantom().images.items()}

    def predicted():
        monkeypatch.setattr(inference, "_loaded", {})
        return inference.predict_on("cpu", card, images, dict.fromkeys(Sequence, 1100), no_progress)

    in_numpy = predicted()
    monkeypatch.setattr(inference, "_runs_in_numpy", lambda card, device: False)
    in_torch = predicted()
    assert in_numpy.disagreement == pytest.approx(in_torch.disagreement, abs=1e-3)
    assert max(values.max() for values in in_torch.probabilities.values()) > 127
    for region, values in in_torch.probabilities.items():
        differences = np.abs(in_numpy.probabilities[region].astype(int) - values)
        assert differences.max() <= 1
        assert differences.mean() < 1e-3


def test_the_default_model_loads_no_torch_on_a_cpu(patient):
    script = (
        "import sys; from brats_viewer import SegmentationOptions, load_study, segment; "
        "segment(load_study(sys.argv[1]), SegmentationOptions(device='cpu')); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, str(patient)], check=True)
