"""The first stage: a small network that looks at a whole picture and proposes objects."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from roadveil_models.boxes import Kind
from roadveil_models.proposals import STRIDE
from training.layers import doubled, layer, normalise, stage

_CLEAR_LENGTH = 40
_TRAIT_WEIGHTS = (2.0, 1.5, 0.8, 1.5, 0.8, 3.5)
"""In the order of `Trait`. A plate has one feature where a face has four."""


class Proposer(nn.Module):
    """Plain convolutions only: they train fast on a CPU, and accelerators have them in INT8.

    For each cell of 8 pixels it gives a logit per kind, and a box as the centre's offset and the
    logarithm of the size, both in cells. The lab's labeller is the `large` one. The inspector
    is large too, and follows each box with a logit for each of its `traits`.
    """

    def __init__(self, large: bool = False, traits: int = 0) -> None:
        super().__init__()
        at_4, at_8, at_16, at_32, head = (40, 64, 112, 160, 48) if large else (32, 48, 80, 128, 32)
        self.stem = layer(3, at_4, kernel=4, stride=4)
        self.at_8 = stage(at_4, at_8)
        self.at_16 = stage(at_8, at_16, blocks=2 if large else 1)
        self.at_32 = stage(at_16, at_32)
        self.from_32 = layer(at_32, at_16, kernel=1)
        self.from_16 = layer(at_16, at_8)
        self.head = layer(at_8, head)
        self.classes = nn.Conv2d(head, len(Kind), 1)
        self.boxes = nn.Conv2d(head, 4 + traits, 1)
        self.classes.bias = nn.Parameter(torch.full((len(Kind),), -3.5))
        self.boxes.bias = nn.Parameter(torch.tensor([0.0, 0.0, 1.2, 1.0] + [0.0] * traits))

    def forward(self, yuv: Tensor) -> tuple[Tensor, Tensor]:
        at_8 = self.at_8(self.stem(yuv))
        at_16 = self.at_16(at_8)
        at_16 = at_16 + doubled(self.from_32(self.at_32(at_16)))
        at_8 = at_8 + doubled(self.from_16(at_16))
        features = self.head(at_8)
        return self.classes(features), self.boxes(features)


@torch.no_grad()
def widen(small: dict[str, Tensor], into: Proposer) -> None:
    """Start a large proposer with a small one's answers, which saves hours on a CPU."""
    for name, weights in into.state_dict().items():
        old = small.get(name)
        if old is None and name.endswith("body.1.1.weight"):
            weights.fill_(0.01)  # A block that is new adds next to nothing at first.
        elif old is not None:
            if old.ndim == 4:  # New filters are as strong as the old, which ignore them for now.
                weights *= old.std() / weights.std()
                weights[: len(old)] = 0
            weights[tuple(map(slice, old.shape))] = old


def proposer_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    """Focal loss on the classes plus generalised IoU on the boxes, per object.

    A network that gives traits adds their cross-entropy.
    """
    yuv, classes, class_weights, boxes, box_weights = batch
    logits, raw_boxes = network(normalise(yuv))
    entropy = functional.binary_cross_entropy_with_logits(logits, classes, reduction="none")
    focus = (logits.sigmoid() - classes).square()
    # A miss is worse than a false proposal, which the second stage can still turn down.
    class_loss = (entropy * focus * class_weights * (0.5 + 1.5 * classes)).sum()

    learned = box_weights > 0
    raw, wanted = raw_boxes.permute(0, 2, 3, 1)[learned], boxes[learned]
    centre, half = raw[:, :2] * STRIDE, raw[:, 2:4].clamp(max=4).exp() * STRIDE / 2
    low, high = centre - half, centre + half
    shared = (high.minimum(wanted[:, 2:4]) - low.maximum(wanted[:, :2])).clamp(min=0).prod(1)
    hull = (high.maximum(wanted[:, 2:4]) - low.minimum(wanted[:, :2])).prod(1)
    union = (high - low).prod(1) + (wanted[:, 2:4] - wanted[:, :2]).prod(1) - shared
    box_loss = ((2 - shared / union - union / hull) * box_weights[learned]).sum()
    # Little can be said of what shows of a small object.
    clear = ((wanted[:, 2:4] - wanted[:, :2]).amax(1) / _CLEAR_LENGTH).clamp(max=1).square()
    stress = (box_weights[learned] * clear)[:, None] * raw.new_tensor(
        _TRAIT_WEIGHTS[: raw.shape[1] - 4]
    )
    trait_loss = functional.binary_cross_entropy_with_logits(
        raw[:, 4:], wanted[:, 4 : raw.shape[1]], stress, reduction="sum"
    )
    loss: Tensor = (class_loss + 1.5 * box_loss + trait_loss) / box_weights.sum().clamp(min=1)
    return loss
