"""A vision transformer: self-attention inside windows that shift, as in Swin."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.families.backbone import Backbone
from training.layers import convolution, layer

_WIDTH = 96
_HEADS = 3
_WINDOW = 4
"""Cells of 16 pixels, so a picture's sides must be multiples of 64."""


class _Block(nn.Module):
    def __init__(self, shift: int) -> None:
        super().__init__()
        self._shift = shift
        self.position = convolution(_WIDTH, _WIDTH, groups=_WIDTH)
        self.questions = convolution(_WIDTH, 3 * _WIDTH, kernel=1)
        self.answers = convolution(_WIDTH, _WIDTH, kernel=1)
        self.mix = layer(_WIDTH, 2 * _WIDTH, kernel=1).extend(convolution(2 * _WIDTH, _WIDTH, 1))
        self.offsets = nn.Parameter(torch.zeros(_HEADS, _WINDOW**2, _WINDOW**2))
        for branch in self.answers, self.mix:
            nn.init.constant_(next(branch[-1].parameters()), 0.3)

    def forward(self, cells: Tensor) -> Tensor:
        cells = cells + self.position(cells)
        cells = cells + self.answers(self._attend(self.questions(cells)))
        mixed: Tensor = cells + self.mix(cells)
        return mixed

    def _attend(self, cells: Tensor) -> Tensor:
        shift, depth = self._shift, _WIDTH // _HEADS
        tokens = cells.permute(0, 2, 3, 1)
        if shift:
            tokens = functional.pad(tokens, [0, 0] + [shift] * 4)
        height, width = tokens.shape[1:3]
        across = width // _WINDOW
        windows = tokens.reshape(-1, _WINDOW, across, _WINDOW, 3 * _WIDTH).transpose(1, 2)
        windows = windows.reshape(-1, _WINDOW**2, 3, _HEADS, depth)
        queries, keys, values = windows.permute(2, 0, 3, 1, 4).unbind()
        weights = queries @ keys.transpose(2, 3) * depth**-0.5 + self.offsets
        seen: Tensor = (weights.softmax(-1) @ values).transpose(1, 2)
        seen = seen.reshape(-1, across, _WINDOW, _WINDOW, _WIDTH).transpose(1, 2)
        seen = seen.reshape(-1, height, width, _WIDTH)
        return (seen[:, shift:-shift, shift:-shift] if shift else seen).permute(0, 3, 1, 2)


def backbone(pretrained: bool) -> Backbone:
    to_8 = nn.Sequential(layer(3, 32, kernel=4, stride=4), layer(32, 56, stride=2), layer(56, 56))
    blocks = (_Block(shift) for shift in (0, _WINDOW // 2, 0))
    to_16 = nn.Sequential(convolution(56, _WIDTH, stride=2), *blocks)
    return Backbone(to_8, to_16, (56, _WIDTH))
