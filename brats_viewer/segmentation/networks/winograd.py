"""A 3×3×3 convolution in half the multiplications, for CPUs.

Along the first axis it is Winograd's F(4, 3) (Lavin and Gray, arXiv:1509.09308): six planes are mixed, each is
convolved in 2D, and the results are mixed into four planes. Only the rounding differs.
"""

import torch
from torch import nn
from torch.nn import functional

_MIX_PLANES = torch.tensor(
    [
        [4.0, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_MIX_KERNEL = torch.tensor([[6.0, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_MIX_RESULTS = torch.tensor([[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])
_TAKEN, _GIVEN = 6, 4


class WinogradConvolution(nn.Module):
    """Stands in for `plain`, whose stride and padding are 1, on a batch of one laid out channels-last."""

    def __init__(self, plain: nn.Conv3d) -> None:
        super().__init__()
        kernels = torch.einsum("pd,oidhw->poihw", _MIX_KERNEL, plain.weight)
        self._kernels = [kernel.contiguous(memory_format=torch.channels_last) for kernel in kernels]
        # The second result goes once into each of the four planes, so it carries the bias.
        self._biases = [plain.bias if number == 1 else None for number in range(_TAKEN)]

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        (planes,) = features.movedim(1, -1).contiguous()
        depth, rows, columns, _ = planes.shape
        result = planes.new_empty(depth, rows, columns, len(self._kernels[0]))
        mixed, convolved = planes.new_empty(_TAKEN, *planes.shape[1:]), planes.new_empty(_TAKEN, *result.shape[1:])
        for first in range(0, depth, _GIVEN):
            start, stop = max(first - 1, 0), min(first + _GIVEN + 1, depth)  # the planes beyond are zero
            mix = _MIX_PLANES[:, start - first + 1 : stop - first + 1]
            torch.mm(mix, planes[start:stop].flatten(1), out=mixed.flatten(1))
            for number, (kernel, bias) in enumerate(zip(self._kernels, self._biases, strict=True)):
                plane = mixed[number : number + 1].movedim(-1, 1)
                convolved[number : number + 1] = functional.conv2d(plane, kernel, bias, padding=1).movedim(1, -1)
            given = result[first : first + _GIVEN]
            torch.mm(_MIX_RESULTS[: len(given)], convolved.flatten(1), out=given.flatten(1))
        return result[None].movedim(-1, 1)
