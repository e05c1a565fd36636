"""The training loop that all networks share: optimisers, schedule and checkpoints."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

_WARM_UP_STEPS = 100
_CALIBRATION_SAMPLES = 200
_DECAY_SHARE = 0.85
_STEPS_PER_CHECKPOINT = 200


@dataclass(frozen=True)
class Recipe:
    """How one network is trained."""

    draw: Callable[[Random], tuple[NDArray[Any], ...]]
    loss: Callable[[nn.Module, list[Tensor]], Tensor]
    batch_size: int
    adam_rate: float
    muon_rate: float = 0
    """The share of its norm by which a filter bank moves in a step. At 0, Adam moves them too."""

    def samples(self) -> list[NDArray[Any]]:
        """Inputs to quantize on."""
        return [self.draw(Random(-seed))[0] for seed in range(_CALIBRATION_SAMPLES)]


class _Batches(Dataset[list[Tensor]]):
    """A step's number seeds its examples, so a run that is resumed sees the same ones."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def __getitem__(self, step: int) -> list[Tensor]:
        rng = Random(step)
        examples = [self._recipe.draw(rng) for _ in range(self._recipe.batch_size)]
        return [torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True)]


def train(
    network: nn.Module,
    recipe: Recipe,
    steps: int,
    checkpoint: Path,
    workers: int,
    minutes: float = math.inf,
) -> None:
    """Train up to `steps`, going on from `checkpoint` if it exists.

    If `minutes` will run out first, the learning rate falls so as to end there.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    learned: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
    filters: list[Tensor] = []
    others: list[Tensor] = []
    for weight in learned:
        is_filter_bank = weight.ndim == 4 and len(weight) >= 16
        (filters if recipe.muon_rate and is_filter_bank else others).append(weight)
    adam = torch.optim.AdamW(others, weight_decay=0.0)
    momenta = [torch.zeros_like(weight) for weight in filters]
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved["network"])
        adam.load_state_dict(saved["adam"])
        momenta, done = saved["momenta"], saved["step"]

    losses, started = [], time.monotonic()
    deadline = started + minutes * 60
    to_do = range(done + 1, steps + 1)
    batches = DataLoader(_Batches(recipe), batch_size=None, sampler=to_do, num_workers=workers)
    for step, batch in zip(to_do, batches, strict=True):
        network.zero_grad()
        loss = recipe.loss(network, [part.to(device) for part in batch])
        torch.autograd.backward(loss)
        left = (steps + 1 - step) / steps
        if math.isfinite(minutes):
            left = max(0, min(left, (deadline - time.monotonic()) / (minutes * 60)))
        pace = min(step / _WARM_UP_STEPS, 1, left / _DECAY_SHARE)
        adam.param_groups[0]["lr"] = recipe.adam_rate * pace
        adam.step()
        for weight, momentum in zip(filters, momenta, strict=True):
            _muon_step(weight, momentum, recipe.muon_rate * pace)
        losses.append(loss.item())
        if step % _STEPS_PER_CHECKPOINT == 0 or step == steps or not left:
            state = {"network": network.state_dict(), "adam": adam.state_dict()}
            torch.save({**state, "momenta": momenta, "step": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            speed = len(losses) * recipe.batch_size / (time.monotonic() - started)
            print(f"step {step}/{steps}  loss {np.mean(losses):.4f}  {speed:.0f}/s", flush=True)
            losses, started = [], time.monotonic()
        if not left:
            break


@torch.no_grad()
def _muon_step(weight: Tensor, momentum: Tensor, rate: float) -> None:
    """Move a filter bank along its orthogonalised momentum (Muon), keeping its norm.

    `torch.optim.Muon` takes no convolutions and works in bfloat16, which most CPUs only emulate.
    """
    assert weight.grad is not None
    momentum.lerp_(weight.grad, 0.1)
    update = weight.grad.lerp(momentum, 0.9).reshape(len(weight), -1)
    update = update / (update.norm() + 1e-12)
    for _ in range(4):  # Newton-Schulz: pushes every singular value towards one.
        gram = update @ update.T
        update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
    norm = weight.norm()
    weight.sub_(update.reshape(weight.shape) * (rate * norm / (update.norm() + 1e-12)))
    weight.mul_(norm / weight.norm())
