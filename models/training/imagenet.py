"""Filters that were trained on ImageNet, turned to read our YUV input."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from training.layers import INPUT_SCALE

_DEVIATION_RGB = (0.229, 0.224, 0.225)
_YUV_TO_RGB = ((1.0, 0.0, 1.402), (1.0, -0.344, -0.714), (1.0, 1.772, 0.0))


def load_filters(network: nn.Module, repository: str, places: dict[str, str]) -> None:
    """`places` gives our module for each of theirs. The first is the one that reads the picture."""
    source: dict[str, Tensor] = load_file(hf_hub_download(repository, "model.safetensors"))
    from_ours = torch.tensor(_YUV_TO_RGB) / torch.tensor(_DEVIATION_RGB)[:, None]
    from_ours /= 255 * INPUT_SCALE
    first = f"{next(iter(places))}.weight"
    source[first] = torch.einsum("orhw,ry->oyhw", source[first], from_ours)
    state = network.state_dict()
    for name, value in source.items():
        module, _, field = name.rpartition(".")
        if module in places:
            state[f"{places[module]}.{field}"] = value
    network.load_state_dict(state)


def load_in_order(network: nn.Module, repository: str, units: list[tuple[str, str]]) -> None:
    """`units` names their convolutions and batch norms, in the order in which ours come."""
    modules = network.named_modules()
    ours = (name for name, module in modules if isinstance(module, nn.Conv2d | nn.BatchNorm2d))
    theirs = (name for unit in units for name in unit)
    load_filters(network, repository, dict(zip(theirs, ours, strict=False)))
