"""The mask finder: says of every pixel whether it was painted, with or without the original."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from roadveil_models.mask_finder import CELL, CHANNELS
from training.layers import doubled, layer, normalise, stage


class Finder(nn.Module):
    """A small U-Net. Each cell of 4 by 4 pixels gets a logit for each of its 16."""

    def __init__(self) -> None:
        super().__init__()
        self.at_4 = layer(CHANNELS, 48, kernel=CELL, stride=CELL).extend(layer(48, 32, kernel=1))
        self.at_8 = stage(32, 48)
        self.at_16 = stage(48, 64)
        self.at_32 = stage(64, 96, blocks=2)
        self.from_32 = layer(96, 64, kernel=1)
        self.from_16 = layer(64, 48)
        self.from_8 = layer(48, 32)
        self.head = layer(32, 32).append(nn.Conv2d(32, CELL * CELL, 1))

    def forward(self, pair: Tensor) -> Tensor:
        at_4 = self.at_4(pair)
        at_8 = self.at_8(at_4)
        at_16 = self.at_16(at_8)
        at_16 = at_16 + doubled(self.from_32(self.at_32(at_16)))
        at_8 = at_8 + doubled(self.from_16(at_16))
        logits: Tensor = self.head(at_4 + doubled(self.from_8(at_8)))
        return logits


def finder_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    """Cross-entropy, stressed at edges, plus Dice's loss so that small masks count too."""
    pair, painted = batch
    logits = functional.pixel_shuffle(network(normalise(pair)), CELL)
    truth = painted[:, None].float() / 255
    near_edge = functional.max_pool2d(truth, 7, 1, 3) + functional.max_pool2d(-truth, 7, 1, 3)
    entropy = functional.binary_cross_entropy_with_logits(
        logits, truth * 0.998 + 0.001, 1 + 3 * near_edge
    )
    chance = torch.sigmoid(logits)
    dice = (2 * (chance * truth).sum((1, 2, 3)) + 200) / ((chance + truth).sum((1, 2, 3)) + 200)
    return entropy + 0.2 * (1 - dice).mean()
