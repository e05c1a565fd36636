"""Residual bottlenecks of grouped convolutions: RegNetY-200M's first three stages.

Its squeeze-and-excite gates are left out. They pool the whole picture, so that an answer would
depend on the picture's size.
"""

from torch import Tensor, nn

from training.families.backbone import Backbone
from training.imagenet import load_in_order
from training.layers import convolution, layer

_PRETRAINED = "timm/regnety_002.pycls_in1k"
_GROUP = 8
_BLOCKS = {"s1.b1": (32, 24), "s2.b1": (24, 56), "s3.b1": (56, 152)}
_BLOCKS |= {f"s3.b{block}": (152, 152) for block in (2, 3, 4)}


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.body = nn.Sequential(
            layer(inputs, outputs, kernel=1),
            layer(outputs, outputs, 3, stride, groups=outputs // _GROUP),
            convolution(outputs, outputs, kernel=1),
        )
        self.shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride)

    def forward(self, features: Tensor) -> Tensor:
        summed: Tensor = self.body(features) + self.shortcut(features)
        return summed.relu_()


def backbone(pretrained: bool) -> Backbone:
    blocks = (_Bottleneck(*channels) for channels in _BLOCKS.values())
    whole = nn.Sequential(layer(3, 32, stride=2), *blocks)
    if pretrained:
        names = ["stem"]
        for block, (inputs, outputs) in _BLOCKS.items():
            parts = ["conv1", "conv2", "conv3"] + ["downsample"] * (inputs != outputs)
            names += [f"{block}.{part}" for part in parts]
        load_in_order(whole, _PRETRAINED, [(f"{name}.conv", f"{name}.bn") for name in names])
        whole[:2].requires_grad_(False)
    return Backbone(whole[:3], whole[3:], (56, 152))
