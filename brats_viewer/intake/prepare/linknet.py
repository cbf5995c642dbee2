"""deepbet's LinkNet (Fisch et al. 2024; MIT licence), for inference: how its layers are joined."""

from typing import Any, Protocol

import numpy as np

EPSILON = 1e-5  # of its instance norms
_STRIDES = (1, 2, 2, 2)

Features = Any


class Layers(Protocol):
    """One network's weights on a device. Every convolution but the head is followed by an instance norm."""

    def stem(self, image: np.ndarray) -> Features:
        """A 7×7×7 convolution at stride 2, its norm and ReLU, and max pooling."""

    def convolve(self, x: Features, name: str, stride: int = 1, *, transposed: bool = False) -> Features: ...

    def normalise(self, x: Features, plus: Features | None = None, *, relu: bool = True) -> Features:
        """`plus` is added before the ReLU. `x` may be overwritten."""

    def head(self, x: Features) -> np.ndarray:
        """A transposed 2×2×2 convolution at stride 2, and the second output less the first."""


def log_odds(layers: Layers, image: np.ndarray) -> np.ndarray:
    """That each voxel of `image` is brain. It is normalised, and its sides are multiples of 128."""

    def block(x: Features, name: str, stride: int = 1, *, transposed: bool = False) -> Features:
        return layers.normalise(layers.convolve(x, f"{name}.0", stride, transposed=transposed))

    def residual(x: Features, name: str, stride: int) -> Features:
        inner = layers.convolve(block(x, f"{name}.double_conv", stride), f"{name}.double_conv.3")
        if stride > 1:
            x = layers.normalise(layers.convolve(x, f"{name}.downsample.0", stride), relu=False)
        return layers.normalise(inner, x)

    x, skips = layers.stem(image), []
    for level, stride in enumerate(_STRIDES):
        skips.append(x)
        x = residual(residual(x, f"down{level}.block1", stride), f"down{level}.block2", 1)
    for level, stride in enumerate(reversed(_STRIDES)):
        x = block(block(x, f"up{level}.conv1"), f"up{level}.tp_conv", stride, transposed=True)
        x = block(x, f"up{level}.conv2")
        x += skips.pop()
    return layers.head(block(block(x, "tp_conv1", 2, transposed=True), "conv"))
