"""Labelling more streets for the segmenter: a small head on DINOv2, fitted to labelled ones."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from roadveil_models.boxes import Pixels
from roadveil_models.scene import Thing
from training.data import read_bgr
from training.scenes import UNKNOWN, Scene

_BACKBONE = "facebook/dinov2-small"
_PATCH, _PARTS = 14, 3
"""A patch's pixels, and the answers for it, across and down."""
_MOST_PATCHES = 1300
_MEAN_RGB, _DEVIATION_RGB = np.array([124, 116, 104]), np.array([58, 57, 57])
_STEPS = 1500
_SURE = {Thing.OTHER: 0.85, Thing.PERSON: 0.65, Thing.VEHICLE: 0.65}


class Teacher:
    def __init__(self, labelled: Sequence[Scene]) -> None:
        self._backbone = AutoModel.from_pretrained(_BACKBONE).eval()
        width = self._backbone.config.hidden_size
        self._head = nn.Sequential(
            nn.Dropout(0.3), nn.Conv2d(width, len(Thing) * _PARTS**2, 1), nn.PixelShuffle(_PARTS)
        )
        examples = [(self._features(scene.bgr), scene.things) for scene in labelled]
        adam = torch.optim.AdamW(self._head.parameters(), 1e-3, weight_decay=0.1)
        for step in range(_STEPS):
            adam.param_groups[0]["lr"] = 2e-3 * (1 - step / _STEPS)
            adam.zero_grad()
            for choice in torch.randint(len(examples), (3,)).tolist():
                torch.autograd.backward(self._loss(*examples[choice]))
            adam.step()
        self._head.eval()

    @torch.no_grad()
    def label(self, pictures: Iterable[Path], folder: Path) -> None:
        """Write the pictures and their model-made labels. What is in doubt is left unknown."""
        for part in ("images", "things"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        for number, path in enumerate(pictures):
            bgr = read_bgr(path)
            logits = self._head(self._features(bgr))
            chances = functional.interpolate(logits, bgr.shape[:2], mode="bilinear").softmax(1)[0]
            things = np.full(bgr.shape[:2], UNKNOWN, np.uint8)
            for thing, sure in _SURE.items():
                things[chances[thing].numpy() >= sure] = thing
            cv2.imwrite(str(folder / "images" / f"{number}.png"), bgr)
            cv2.imwrite(str(folder / "things" / f"{number}.png"), things)

    def _loss(self, features: Tensor, things: Pixels) -> Tensor:
        logits = self._head(features)
        truth = cv2.resize(
            things, tuple(logits.shape[:1:-1]), interpolation=cv2.INTER_NEAREST_EXACT
        )
        wanted, weights = torch.from_numpy(truth)[None].long(), torch.tensor([1, 1.5, 1.5])
        return functional.cross_entropy(logits, wanted, weights, ignore_index=UNKNOWN)

    @torch.no_grad()
    def _features(self, bgr: Pixels) -> Tensor:
        size_wh = np.array(bgr.shape[1::-1]) / _PATCH
        across, down = (size_wh * min(1, np.sqrt(_MOST_PATCHES / size_wh.prod()))).astype(int) + 1
        rgb = cv2.resize(bgr, (across * _PATCH, down * _PATCH))[..., ::-1]
        batch = torch.from_numpy((rgb - _MEAN_RGB) / _DEVIATION_RGB).float().permute(2, 0, 1)[None]
        tokens: Tensor = self._backbone(batch).last_hidden_state[0, 1:]
        return tokens.T.reshape(1, -1, down, across)
