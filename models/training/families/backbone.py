"""What the panel's networks have in common: two stages of features, and a head on them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from roadveil_models.boxes import Kind
from training.layers import doubled, layer
from training.proposer import proposer_loss

_HEAD = 40


@dataclass(frozen=True)
class Backbone:
    to_8: nn.Module
    """From the picture to cells of 8 pixels."""
    to_16: nn.Module
    channels: tuple[int, int]


class Member(nn.Module):
    """Answers as `Proposer` does, so that one loss and one decoder serve all."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.to_8, self.to_16 = backbone.to_8, backbone.to_16
        self.from_8 = layer(backbone.channels[0], _HEAD, kernel=1)
        self.from_16 = layer(backbone.channels[1], 64, kernel=1).extend(layer(64, _HEAD))
        self.head = layer(_HEAD, 32)
        self.classes = nn.Conv2d(32, len(Kind), 1)
        self.boxes = nn.Conv2d(32, 4, 1)
        self.classes.bias = nn.Parameter(torch.full((len(Kind),), -3.5))
        self.boxes.bias = nn.Parameter(torch.tensor([0.0, 0.0, 1.2, 1.0]))

    def forward(self, yuv: Tensor) -> tuple[Tensor, Tensor]:
        at_8 = self.to_8(yuv)
        features = self.head(self.from_8(at_8) + doubled(self.from_16(self.to_16(at_8))))
        return self.classes(features), self.boxes(features)


def members_loss(networks: nn.Module, batch: list[Tensor]) -> Tensor:
    """Members that are trained together share their examples, which saves time, and no weights."""
    return torch.stack([proposer_loss(member, batch) for member in networks.children()]).sum()
