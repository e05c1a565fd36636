"""The segmenter: says of every pixel whether it is a person, a vehicle or neither."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from roadveil_models.scene import CELL, Thing
from training.families import mobile
from training.layers import doubled, layer, normalise, stage
from training.scenes import UNKNOWN

_CLASS_WEIGHTS = (1.0, 2.0, 1.2)
"""People are few pixels of a street."""


class Segmenter(nn.Module):
    """MobileNetV4's first stages in a U-Net."""

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        backbone = mobile.backbone(pretrained)
        self.at_4, *to_8 = backbone.to_8.children()
        self.at_8, self.at_16 = nn.Sequential(*to_8), backbone.to_16
        at_8, at_16 = backbone.channels
        self.at_32 = stage(at_16, at_16, blocks=2)
        self.from_16 = layer(at_16, at_8)
        self.from_8 = layer(at_8, 32)
        self.head = layer(32, 24).append(nn.Conv2d(24, len(Thing) * (4 // CELL) ** 2, 1))

    def forward(self, yuv: Tensor) -> Tensor:
        at_4 = self.at_4(yuv)
        at_8 = self.at_8(at_4)
        at_16 = self.at_16(at_8)
        at_8 = at_8 + doubled(self.from_16(at_16 + doubled(self.at_32(at_16))))
        return functional.pixel_shuffle(self.head(at_4 + doubled(self.from_8(at_8))), 4 // CELL)


def segmenter_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    """Cross-entropy, plus Dice's loss on people so that distant ones count too."""
    yuv, things = batch
    logits = network(normalise(yuv)).contiguous()
    weights = logits.new_tensor(_CLASS_WEIGHTS)
    entropy = functional.cross_entropy(logits, things.long(), weights, ignore_index=UNKNOWN)
    chance = torch.softmax(logits, 1)[:, Thing.PERSON] * (things != UNKNOWN)
    truth = things == Thing.PERSON
    dice = (2 * (chance * truth).sum((1, 2)) + 30) / ((chance + truth).sum((1, 2)) + 30)
    return entropy + 0.5 * (1 - dice).mean()
