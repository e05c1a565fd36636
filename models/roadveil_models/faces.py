"""Faces of nobody: the mean of many real ones, varied along their main differences."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from roadveil_models.boxes import Floats, Pixels
from roadveil_models.scene import METHOD_WEIGHTS

PORTRAIT_WH = (96, 112)
PORTRAIT_POINTS = np.array([(34, 51), (61, 51), (47.5, 67), (36, 81), (59, 81)], np.float32)
"""Eyes, nose and the corners of the mouth."""
PORTRAIT_FACE_XYXY = np.array([17, 41, 79, 101], np.float32)
"""Eyebrows to chin."""
_FILE = "faces.npz"
_BOLDNESS = 0.8
"""Faces as far from the mean as real ones show ghosts of several people."""


@dataclass(frozen=True)
class FaceSpace:
    """The left halves of upright BGR portraits."""

    mean: Floats
    variations: Floats
    """The principal components, each one standard deviation long."""

    def write(self, folder: Path) -> None:
        np.savez_compressed(
            folder / _FILE,
            mean=self.mean.round().astype(np.uint8),
            halves=(self.variations * 2).round().astype(np.int8),
        )


@cache
def _face_space(folder: Path) -> FaceSpace:
    with np.load(folder / _FILE) as saved:
        return FaceSpace(saved["mean"].astype(np.float32), saved["halves"].astype(np.float32) / 2)


def render_face(rng: Random, folder: Path = METHOD_WEIGHTS) -> Pixels:
    """A BGR portrait."""
    space = _face_space(folder)
    shares = np.clip([rng.gauss(0, _BOLDNESS) for _ in space.variations], -1.5, 1.5)
    left = space.mean + np.tensordot(shares.astype(np.float32), space.variations, 1)
    return np.asarray(np.hstack([left, left[:, ::-1]]).clip(0, 255), np.uint8)
