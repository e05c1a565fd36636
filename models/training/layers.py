"""Pieces that the networks are made of."""

from torch import Tensor, nn
from torch.nn import functional

INPUT_ZERO = 128
INPUT_SCALE = 1 / 64


def normalise(yuv: Tensor) -> Tensor:
    """Bytes, channels last, to floats near zero, channels first."""
    return (yuv.permute(0, 3, 1, 2).float() - INPUT_ZERO) * INPUT_SCALE


def convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    """A convolution with batch norm."""
    padding = kernel // 2 if kernel % 2 else 0
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


def layer(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    """A convolution with batch norm and ReLU."""
    return convolution(inputs, outputs, kernel, stride, groups).append(nn.ReLU(inplace=True))


class Residual(nn.Module):
    """ResNet's basic block. It halves the resolution when it changes the number of channels."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.body = nn.Sequential(layer(inputs, outputs, 3, stride), convolution(outputs, outputs))
        self.shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride)

    def forward(self, features: Tensor) -> Tensor:
        summed: Tensor = self.body(features) + self.shortcut(features)
        return summed.relu_()


def stage(inputs: int, outputs: int, blocks: int = 1) -> nn.Sequential:
    """Halves the resolution, then runs residual blocks."""
    residuals = (Residual(outputs, outputs) for _ in range(blocks))
    return nn.Sequential(layer(inputs, outputs, stride=2), *residuals)


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
