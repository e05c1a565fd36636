"""The second stage: the first three stages of ResNet-18, tuned to judge a proposal's crop."""

from torch import Tensor, nn
from torch.nn import functional

from roadveil_models.boxes import Kind
from training.imagenet import load_filters
from training.layers import Residual, layer, normalise

BACKBONE = "timm/resnet18.a1_in1k"
_BLOCKS = ((64, 64), (64, 64), (64, 128), (128, 128), (128, 256), (256, 256))
_FROZEN_BLOCKS = 2


class Checker(nn.Module):
    """Gives a logit per kind for a crop."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = layer(3, 64, kernel=7, stride=2).append(nn.MaxPool2d(3, 2, 1))
        self.blocks = nn.Sequential(*(Residual(*channels) for channels in _BLOCKS))
        # Not pooled: an object beside the proposal must not count for it.
        self.head = layer(256, 32, kernel=1).append(nn.Conv2d(32, len(Kind), 4))

    def forward(self, yuv: Tensor) -> Tensor:
        logits: Tensor = self.head(self.blocks(self.stem(yuv)))
        return logits.flatten(1)


def load_imagenet_filters(checker: Checker) -> None:
    """Start from ImageNet's filters. The first ones stay fixed, which saves time."""
    places = {"conv1": "stem.0", "bn1": "stem.1"}
    parts = {"conv1": "body.0.0", "bn1": "body.0.1", "conv2": "body.1.0", "bn2": "body.1.1"}
    parts |= {"downsample.0": "shortcut.0", "downsample.1": "shortcut.1"}
    for block in range(len(_BLOCKS)):
        for theirs, ours in parts.items():
            places[f"layer{block // 2 + 1}.{block % 2}.{theirs}"] = f"blocks.{block}.{ours}"
    load_filters(checker, BACKBONE, places)
    checker.stem.requires_grad_(False)
    checker.blocks[:_FROZEN_BLOCKS].requires_grad_(False)


def checker_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    yuv, kinds, truth = batch
    logits = network(normalise(yuv)).gather(1, kinds[:, None])[:, 0]
    # Softened, since some "background" is an object that nobody labelled.
    return functional.binary_cross_entropy_with_logits(logits, truth * 0.98 + 0.01)
