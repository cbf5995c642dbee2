"""deepbet's LinkNet (Fisch et al. 2024; MIT licence), for inference.

Its few channels leave it bound by memory. So features lie channels-last, they are normalised in place, and the first
layer, whose output is the largest, is pooled a slab at a time.
"""

from collections.abc import Iterable, Mapping

import torch
from torch.nn import functional

_STRIDES = (1, 2, 2, 2)
_EPSILON = 1e-5  # of torch's instance norm
_SLAB_PLANES = 8
_ROW = 1024


def log_odds(weights: Mapping[str, torch.Tensor], image: torch.Tensor) -> torch.Tensor:
    """That each voxel of `image` is brain. It is normalised, and its sides are multiples of 32."""

    def layer(x: torch.Tensor, name: str, stride: int = 1, *, transposed: bool = False) -> torch.Tensor:
        """A convolution and an instance norm, which cancels any bias."""
        kernel = weights[f"{name}.weight"]
        if transposed:
            x = functional.conv_transpose3d(x, kernel, None, stride, 1, stride - 1)
        else:
            x = functional.conv3d(x, kernel, None, stride, kernel.shape[-1] // 2)
        x = x.contiguous(memory_format=torch.channels_last_3d)
        return _normalise_(x, [_moments(x)])

    def residual(x: torch.Tensor, name: str, stride: int) -> torch.Tensor:
        shortcut = x if stride == 1 else layer(x, f"{name}.downsample.0", stride)
        inner = layer(x, f"{name}.double_conv.0", stride).relu_()
        return layer(inner, f"{name}.double_conv.3").add_(shortcut).relu_()

    x, skips = _stem(weights["init.0.weight"], image), []
    for level, stride in enumerate(_STRIDES):
        skips.append(x)
        x = residual(residual(x, f"down{level}.block1", stride), f"down{level}.block2", 1)
    for level, stride in enumerate(reversed(_STRIDES)):
        x = layer(layer(x, f"up{level}.conv1.0").relu_(), f"up{level}.tp_conv.0", stride, transposed=True).relu_()
        x = layer(x, f"up{level}.conv2.0").relu_().add_(skips.pop())
    x = layer(layer(x, "tp_conv1.0", 2, transposed=True).relu_(), "conv.0").relu_()
    return _head(weights["tp_conv2.weight"].diff(dim=1), weights["tp_conv2.bias"].diff(), x)


def _stem(kernel: torch.Tensor, image: torch.Tensor) -> torch.Tensor:
    """Convolution, norm, ReLU and pooling. The norm and ReLU keep the order of values, so pooling can come first."""
    padded = functional.pad(image, (3,) * 6)[None, ..., None].movedim(-1, 1)
    pooled, moments, last_plane = [], [], None
    for first in range(0, len(image), 2 * _SLAB_PLANES):
        slab = functional.conv3d(padded[:, :, first : first + 2 * _SLAB_PLANES + 5], kernel, None, 2)
        slab = slab.contiguous(memory_format=torch.channels_last_3d)
        moments.append(_moments(slab))
        planes = functional.max_pool3d(slab, (1, 3, 3), (1, 2, 2), (0, 1, 1))[0].movedim(0, -1)
        before = torch.cat([planes[:1] if last_plane is None else last_plane, planes[1:-1:2]])
        pooled.append(planes[::2].maximum(planes[1::2]).maximum(before))
        last_plane = planes[-1:]
    return _normalise_(torch.cat(pooled)[None].movedim(-1, 1), moments).relu_()


def _head(kernel: torch.Tensor, bias: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    """A transposed 2×2×2 convolution at stride 2, to one channel. Each voxel gives a block of its own."""
    voxels = x[0].movedim(0, -1)
    planes, rows, columns, channels = voxels.shape
    result = x.new_empty(planes, 2, rows, 2, 2 * columns)
    for index, plane in enumerate(voxels):
        blocks = torch.addmm(bias, plane.reshape(-1, channels), kernel.reshape(channels, 8))
        pairs = blocks.view(rows, columns, 2, 2, 2).permute(2, 0, 3, 1, 4)
        # As complex numbers, neighbours are copied in one piece.
        torch.view_as_complex(result[index].unflatten(-1, (columns, 2))).copy_(torch.view_as_complex(pairs))
    return result.view(2 * planes, 2 * rows, 2 * columns)


def _rows(x: torch.Tensor) -> torch.Tensor:
    """A view in which each column holds one channel. Short sums down many columns are quick and round little."""
    return x.movedim(1, -1).view(-1, _ROW)


def _moments(x: torch.Tensor) -> torch.Tensor:
    """(2, parts, channels): the means and variances of equal parts of `x`."""
    mean, variance = torch.batch_norm_update_stats(_rows(x), None, None, 0.0)
    return torch.stack([mean, variance]).view(2, -1, x.shape[1])


def _normalise_(x: torch.Tensor, moments: Iterable[torch.Tensor]) -> torch.Tensor:
    means, variances = torch.cat(list(moments), dim=1)
    mean, repeats = means.mean(dim=0), _ROW // x.shape[1]
    scale = ((variances + (means - mean).square()).mean(dim=0) + _EPSILON).rsqrt()
    torch.addcmul((-mean * scale).repeat(repeats), _rows(x), scale.repeat(repeats), out=_rows(x))
    return x
