"""Parallel branches that see at different scales, as in Inception and FaceBoxes."""

import torch
from torch import Tensor, nn

from training.families.backbone import Backbone
from training.layers import layer


class _Branches(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        dilated = nn.Conv2d(width, width, 3, padding=2, dilation=2, bias=False)
        self.branches = nn.ModuleList(
            [
                layer(inputs, width, kernel=1),
                layer(inputs, width),
                layer(inputs, width, kernel=1).extend(
                    [*layer(width, width), dilated, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
                ),
            ]
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([branch(features) for branch in self.branches], 1)


def backbone(pretrained: bool) -> Backbone:
    to_8 = nn.Sequential(
        layer(3, 32, kernel=4, stride=4), layer(32, 56, stride=2), _Branches(56, 24)
    )
    to_16 = nn.Sequential(layer(72, 80, stride=2), _Branches(80, 40), _Branches(120, 40))
    return Backbone(to_8, to_16, (72, 120))
