import pytest
import torch

from brats_viewer.segmentation.networks.winograd import WinogradBlock


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 6, 9), (4, 4, 70), (5, 21, 31), (10, 13, 61), (9, 40, 7)])
@torch.inference_mode()
def test_it_equals_the_plain_convolution(shape):
    torch.manual_seed(0)
    plain, features = torch.nn.Conv3d(5, 7, 3, padding=1), torch.randn(1, 5, *shape)
    torch.testing.assert_close(WinogradBlock(plain)(features), plain(features).relu(), atol=5e-5, rtol=0)
