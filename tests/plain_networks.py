"""The cascade's network and PixelNet's inference, written as their descriptions read, without a thought for speed."""

import torch
from torch.nn import functional


class PlainAnisotropicNet:
    """3D convolutions in float32, on the weights in TensorFlow's layout."""

    def __init__(self, weights, *_):
        self.weights = weights

    def kernel(self, name):
        return self.weights[f"{name}/w"].permute(4, 3, 0, 1, 2)

    def activate(self, x, layer, n=""):
        gamma, beta = self.weights[f"{layer}/bn_{n}/gamma"], self.weights[f"{layer}/bn_{n}/beta"]
        x = functional.batch_norm(x, None, None, gamma, beta, training=True)
        return functional.prelu(x, self.weights[f"{layer}/prelu_acti_{n}/alpha"])

    def level(self, x, level, dilations):
        for number, d in enumerate(dilations, 1):
            layer, y = f"block{level}_{number}", x
            for n in (0, 1):
                y = self.activate(y, layer, n)
                y = functional.conv3d(y, self.kernel(f"{layer}/conv_{n}"), padding=(0, d, d), dilation=(1, d, d))
            x = y + (functional.pad(x, (0,) * 6 + (14, 14)) if x.shape[1] == 4 else x)
        return self.activate(functional.conv3d(x, self.kernel(f"fuse{level}_bn_prelu/conv_")), f"fuse{level}_bn_prelu")

    def down(self, x, name):
        if f"{name}_bn_prelu/conv_/w" not in self.weights:
            return x
        x = functional.conv3d(functional.pad(x, (0, 1, 0, 1)), self.kernel(f"{name}_bn_prelu/conv_"), stride=(1, 2, 2))
        return self.activate(x, f"{name}_bn_prelu")

    def up(self, x, *names):
        for layer in (f"pred_up{name}_bn_prelu" for name in names):
            if f"{layer}/deconv_/w" in self.weights:
                x = functional.conv_transpose3d(x, self.kernel(f"{layer}/deconv_"), stride=(1, 2, 2))
                x = self.activate(x[..., :-1, :-1], layer)
        return x

    def __call__(self, slices, on_block=None):
        x = slices.movedim(1, 0)[None].contiguous()
        f1 = self.level(self.down(self.level(x, 1, (1, 1)), "downsample1"), 2, (1, 1))
        f2 = self.level(self.down(f1, "downsample2"), 3, (1, 2, 3))
        f3 = self.level(f2, 4, (3, 2, 1))
        first = self.up(f1[:, :, 2:-2], "1")
        if "pred1/w" in self.weights:
            first = functional.conv3d(first, self.kernel("pred1"), padding=(0, 1, 1))
        joined = torch.cat([first, self.up(f2[:, :, 1:-1], "2_1", "2_2"), self.up(f3, "3_1", "3_2")], 1)
        return functional.conv3d(joined, self.kernel("final_pred"), padding=(0, 1, 1)).softmax(1)[0, 1]


def pixelnet_by_stage(network, slices, wanted):
    """The first linear layer on each stage, then upsampled and added."""
    first, total, start = network.mlp[0], 0, 0
    for features in network._features(slices):
        weight = first.weight[:, start : start + features.shape[1], None, None]
        total = total + functional.interpolate(functional.conv2d(features, weight), slices.shape[2:], mode="bilinear")
        start += features.shape[1]
    return network.mlp[1:](total.movedim(1, -1) + first.bias)[wanted]
