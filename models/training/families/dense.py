"""Feature reuse by concatenation, with no residual sum: DenseNet's idea in VoVNet's form."""

import torch
from torch import Tensor, nn

from training.families.backbone import Backbone
from training.layers import layer


class _Aggregation(nn.Module):
    def __init__(self, inputs: int, growth: int, depth: int, outputs: int) -> None:
        super().__init__()
        self.steps = nn.ModuleList(layer(growth if at else inputs, growth) for at in range(depth))
        self.join = layer(inputs + growth * depth, outputs, kernel=1)

    def forward(self, features: Tensor) -> Tensor:
        kept = [features]
        for step in self.steps:
            kept.append(step(kept[-1]))
        joined: Tensor = self.join(torch.cat(kept, 1))
        return joined


def backbone(pretrained: bool) -> Backbone:
    to_8 = nn.Sequential(
        layer(3, 32, kernel=4, stride=4), layer(32, 48, stride=2), _Aggregation(48, 32, 2, 64)
    )
    to_16 = nn.Sequential(
        nn.MaxPool2d(2), _Aggregation(64, 56, 3, 96), _Aggregation(96, 56, 3, 112)
    )
    return Backbone(to_8, to_16, (64, 112))
