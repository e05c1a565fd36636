"""The network that says how far a face leans to the side."""

from pathlib import Path

import numpy as np

from roadveil_models.boxes import Floats, around, centres_xy, sizes_wh
from roadveil_models.scene import METHOD_WEIGHTS
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

LEAN_SIDE = 40
CROP_SCALE = 1.3
"""A crop's side, over the longer one of the face's box."""
_SURE_LENGTH = 0.6


class Lean:
    """One instance may serve several threads."""

    def __init__(self, folder: Path = METHOD_WEIGHTS) -> None:
        self._session = Session(folder / "lean.onnx")

    def radians(self, picture: Yuv, faces_xyxy: Floats) -> Floats:
        """Clockwise from upright, and 0 where the network is in doubt."""
        sides = sizes_wh(faces_xyxy).max(axis=1, keepdims=True) * CROP_SCALE
        crops = [picture.crop(box, LEAN_SIDE) for box in around(centres_xy(faces_xyxy), sides)]
        cos, sin = self._session.run(np.stack(crops))[0].T
        return np.where(np.hypot(cos, sin) >= _SURE_LENGTH, np.arctan2(sin, cos), 0)
