"""Three blurs whose reach is a share of the mask's longer side. They read only inside the mask."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from roadveil.canvas import Box, Canvas
from roadveil.methods.pixelate import cell_means, spread
from roadveil_models.boxes import Floats
from roadveil_models.yuv import scaled

_DEVIATIONS = (0.03, 0.06, 0.12, 0.25)
"""By level: the standard deviation of each of the three kernels.

The last level is a kernel without end, which leaves the mean colour. The faintest slope that a
wide one leaves is enough to name a face.
"""
_WORKING_DEVIATION_PX = 2.5
"""A wider blur is done on a smaller copy, so that its cost does not grow with the level."""
_DISTANCES = np.abs(np.arange(-8, 9, dtype=np.float32))

_Smooth = Callable[[Floats, float], Floats]


def _gaussian(plane: Floats, deviation_px: float) -> Floats:
    return _separable(plane, np.exp(-0.5 * (_DISTANCES / deviation_px) ** 2))


def _square(plane: Floats, deviation_px: float) -> Floats:
    return _separable(plane, (deviation_px * 3**0.5 + 0.5 - _DISTANCES).clip(0, 1))


def _disc(plane: Floats, deviation_px: float) -> Floats:
    """As a lens that is out of focus takes the mean."""
    near = _DISTANCES[_DISTANCES <= 2 * _WORKING_DEVIATION_PX]
    kernel = (deviation_px * 2 + 0.5 - np.hypot(near[:, None], near)).clip(0, 1)
    return np.asarray(cv2.filter2D(plane, -1, kernel / kernel.sum(), borderType=cv2.BORDER_REFLECT))


def _separable(plane: Floats, weights: Floats) -> Floats:
    shares = weights / weights.sum()
    return np.asarray(cv2.sepFilter2D(plane, -1, shares, shares, borderType=cv2.BORDER_REFLECT))


def _blur(smooth: _Smooth, canvas: Canvas, box: Box, level: int) -> None:
    for region in canvas.regions(box):
        if level > len(_DEVIATIONS):
            spread(cell_means(region, (1, 1)), region)
            continue
        deviation_px = _DEVIATIONS[level - 1] * max(region.shape[:2])
        scale = min(1, _WORKING_DEVIATION_PX / deviation_px)
        blurred = smooth(scaled(region, scale).astype(np.float32), deviation_px * scale)
        spread(blurred.round().astype(region.dtype), region, cv2.INTER_LINEAR)


gaussian, box, mean = (partial(_blur, smooth) for smooth in (_gaussian, _square, _disc))
