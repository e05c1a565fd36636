"""Inverted bottlenecks with depthwise convolutions: MobileNetV4's first three stages."""

from torch import Tensor, nn

from training.families.backbone import Backbone
from training.imagenet import load_in_order
from training.layers import convolution, layer

_PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# Inputs, expanded channels, the kernels before and after the expansion (0: none), and the stride.
_BLOCKS = [(64, 192, 5, 5, 2), *[(96, 192, 0, 3, 1)] * 4, (96, 384, 3, 0, 1)]
_OUTPUTS = 96


class _InvertedBottleneck(nn.Module):
    def __init__(self, inputs: int, wide: int, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *([convolution(inputs, inputs, before, groups=inputs)] if before else []),
            layer(inputs, wide, kernel=1),
            *([layer(wide, wide, after, stride, groups=wide)] if after else []),
            convolution(wide, _OUTPUTS, kernel=1),
        )
        self._adds_input = stride == 1

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = self.body(features)
        return changed + features if self._adds_input else changed


def backbone(pretrained: bool) -> Backbone:
    to_4 = nn.Sequential(layer(3, 32, stride=2), layer(32, 32, stride=2), layer(32, 32, kernel=1))
    to_8 = nn.Sequential(to_4, layer(32, 96, stride=2), layer(96, 64, kernel=1))
    to_16 = nn.Sequential(*(_InvertedBottleneck(*block) for block in _BLOCKS))
    if pretrained:
        plain = (f"blocks.{stage}.{block}" for stage in (0, 1) for block in (0, 1))
        units = [("conv_stem", "bn1"), *((f"{name}.conv", f"{name}.bn1") for name in plain)]
        for block, (_, _, before, after, _) in enumerate(_BLOCKS):
            parts = {"dw_start": before, "pw_exp": 1, "dw_mid": after, "pw_proj": 1}
            names = (f"blocks.2.{block}.{part}" for part, kernel in parts.items() if kernel)
            units += [(f"{name}.conv", f"{name}.bn") for name in names]
        load_in_order(nn.Sequential(to_8, to_16), _PRETRAINED, units)
        to_4.requires_grad_(False)
    return Backbone(to_8, to_16, (64, _OUTPUTS))
