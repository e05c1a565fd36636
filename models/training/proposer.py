"""The first stage: a small network that looks at a whole picture and proposes objects."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from roadveil_models.boxes import Kind
from roadveil_models.proposals import STRIDE
from training.layers import Residual, layer, normalise


class Proposer(nn.Module):
    """Plain convolutions only: they train fast on a CPU, and accelerators have them in INT8.

    For each cell of 8 pixels it gives a logit per kind, and a box as the centre's offset and the
    logarithm of the size, both in cells.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = layer(3, 32, kernel=4, stride=4)
        self.at_8 = nn.Sequential(layer(32, 48, stride=2), Residual(48, 48))
        self.at_16 = nn.Sequential(layer(48, 80, stride=2), Residual(80, 80))
        self.at_32 = nn.Sequential(layer(80, 128, stride=2), Residual(128, 128))
        self.from_32 = layer(128, 80, kernel=1)
        self.from_16 = layer(80, 48)
        self.head = layer(48, 32)
        self.classes = nn.Conv2d(32, len(Kind), 1)
        self.boxes = nn.Conv2d(32, 4, 1)
        self.classes.bias = nn.Parameter(torch.full((len(Kind),), -3.5))
        self.boxes.bias = nn.Parameter(torch.tensor([0.0, 0.0, 1.2, 1.0]))

    def forward(self, yuv: Tensor) -> tuple[Tensor, Tensor]:
        at_8 = self.at_8(self.stem(yuv))
        at_16 = self.at_16(at_8)
        at_16 = at_16 + functional.interpolate(self.from_32(self.at_32(at_16)), scale_factor=2.0)
        at_8 = at_8 + functional.interpolate(self.from_16(at_16), scale_factor=2.0)
        features = self.head(at_8)
        return self.classes(features), self.boxes(features)


def proposer_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    """Focal loss on the classes plus generalised IoU on the boxes, per object."""
    yuv, classes, class_weights, boxes, box_weights = batch
    logits, raw_boxes = network(normalise(yuv))
    entropy = functional.binary_cross_entropy_with_logits(logits, classes, reduction="none")
    focus = (logits.sigmoid() - classes).square()
    # A miss is worse than a false proposal, which the second stage can still turn down.
    class_loss = (entropy * focus * class_weights * (0.5 + 1.5 * classes)).sum()

    learned = box_weights > 0
    raw, wanted = raw_boxes.permute(0, 2, 3, 1)[learned], boxes[learned]
    centre, half = raw[:, :2] * STRIDE, raw[:, 2:].clamp(max=4).exp() * STRIDE / 2
    low, high = centre - half, centre + half
    shared = (high.minimum(wanted[:, 2:]) - low.maximum(wanted[:, :2])).clamp(min=0).prod(1)
    hull = (high.maximum(wanted[:, 2:]) - low.minimum(wanted[:, :2])).prod(1)
    union = (high - low).prod(1) + (wanted[:, 2:] - wanted[:, :2]).prod(1) - shared
    box_loss = ((2 - shared / union - union / hull) * box_weights[learned]).sum()
    loss: Tensor = (class_loss + 1.5 * box_loss) / box_weights.sum().clamp(min=1)
    return loss
