import pytest
import torch

from brats_viewer.segmentation.networks.winograd import WinogradConvolution


@pytest.mark.parametrize("depth", [1, 3, 4, 5, 10])
@torch.inference_mode()
def test_it_equals_the_plain_convolution(depth):
    torch.manual_seed(0)
    plain, features = torch.nn.Conv3d(5, 7, 3, padding=1), torch.randn(1, 5, depth, 6, 9)
    torch.testing.assert_close(WinogradConvolution(plain)(features), plain(features), atol=2e-5, rtol=0)
