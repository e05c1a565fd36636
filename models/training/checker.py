"""The second stage: the first three stages of ResNet-18, tuned to judge a proposal's crop."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from roadveil_models.boxes import Kind
from training.layers import INPUT_SCALE, Residual, layer, normalise

BACKBONE = "timm/resnet18.a1_in1k"
_IMAGENET_DEVIATION_RGB = (0.229, 0.224, 0.225)
_YUV_TO_RGB = ((1.0, 0.0, 1.402), (1.0, -0.344, -0.714), (1.0, 1.772, 0.0))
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
    source = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    from_ours = torch.tensor(_YUV_TO_RGB) / torch.tensor(_IMAGENET_DEVIATION_RGB)[:, None]
    from_ours /= 255 * INPUT_SCALE
    source["conv1.weight"] = torch.einsum("orhw,ry->oyhw", source["conv1.weight"], from_ours)
    places = {"conv1": "stem.0", "bn1": "stem.1"}
    parts = {"conv1": "body.0.0", "bn1": "body.0.1", "conv2": "body.1.0", "bn2": "body.1.1"}
    parts |= {"downsample.0": "shortcut.0", "downsample.1": "shortcut.1"}
    for block in range(len(_BLOCKS)):
        for theirs, ours in parts.items():
            places[f"layer{block // 2 + 1}.{block % 2}.{theirs}"] = f"blocks.{block}.{ours}"

    state = checker.state_dict()
    for name, value in source.items():
        module, _, field = name.rpartition(".")
        if module in places:
            state[f"{places[module]}.{field}"] = value
    checker.load_state_dict(state)
    checker.stem.requires_grad_(False)
    checker.blocks[:_FROZEN_BLOCKS].requires_grad_(False)


def checker_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    yuv, kinds, truth = batch
    logits = network(normalise(yuv)).gather(1, kinds[:, None])[:, 0]
    # Softened, since some "background" is an object that nobody labelled.
    return functional.binary_cross_entropy_with_logits(logits, truth * 0.98 + 0.01)
