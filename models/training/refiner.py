"""The labeller's second stage: judges a proposal, outlines it, and says whether it still shows."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from roadveil_models.boxes import Kind
from roadveil_models.refinement import REFINER_SIDE
from training.checker import Checker
from training.layers import layer, normalise

_CORNER_LOSS_WEIGHT = 2.5


class Refiner(Checker):
    """Gives, per kind: a logit that it is one, a logit that its features show, and four corners.

    The corners go clockwise, in shares of the crop's side from the crop's middle.
    """

    def __init__(self) -> None:
        super().__init__()
        self.head = layer(256, 48, kernel=1).extend(layer(48, 128, REFINER_SIDE // 16))
        self.logits = nn.Conv2d(128, 2 * len(Kind), 1)
        self.corners = nn.Conv2d(128, 8 * len(Kind), 1)

    def forward(self, yuv: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        features = self.head(self.blocks(self.stem(yuv)))
        return self.logits(features).flatten(1), self.corners(features).flatten(1)


def refiner_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    yuv, kinds, truths, weights, corners, corner_weights = batch
    rows = torch.arange(len(kinds), device=kinds.device)
    logits, guessed = (part.view(len(kinds), len(Kind), -1) for part in network(normalise(yuv)))
    entropy = functional.binary_cross_entropy_with_logits(
        logits[rows, kinds], truths * 0.98 + 0.01, weights, reduction="none"
    )
    guessed = guessed[rows, kinds].view(-1, 4, 2)
    low, high = corners.amin(1), corners.amax(1)
    size = (high - low).clamp(min=0.1)
    # Which corner comes first says nothing about the outline.
    turns = torch.stack([corners.roll(places, 1) for places in range(4)], 1)
    outline = ((guessed[:, None] - turns).abs() / size[:, None, None]).mean((2, 3)).amin(1)
    bounds = (((guessed.amin(1) - low).abs() + (guessed.amax(1) - high).abs()) / size).mean(1) / 2
    misplaced = torch.stack([outline, bounds], 1) * corner_weights
    return (entropy.sum(1) + _CORNER_LOSS_WEIGHT * misplaced.sum(1)).mean()
