"""Three blurs whose reach is a share of the mask's longer side. They read only inside the mask."""

from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np

from roadveil.canvas import Box, Canvas
from roadveil.methods.pixelate import pixelate
from roadveil_models.boxes import Floats, Pixels
from roadveil_models.yuv import resize

_DEVIATIONS = (0.03, 0.06, 0.12, 0.25)
"""By level: the standard deviation of each of the three kernels.

The last level is a kernel without end, which leaves the mean colour. The faintest slope that a
wide one leaves is enough to name a face.
"""
_WORKING_DEVIATION_PX = 1.7
"""A wider blur is done on a smaller copy, so that its cost does not grow with the object."""
_LEAST_WORKING_PX = 16
_EDGE = cv2.BORDER_REFLECT

_Smooth = Callable[[Pixels], Pixels]


@cache
def _gaussian(deviation_px: float) -> _Smooth:
    return _separable(np.exp(-0.5 * (_distances(2.7 * deviation_px) / deviation_px) ** 2))


@cache
def _square(deviation_px: float) -> _Smooth:
    reach = deviation_px * 3**0.5
    return _separable((reach + 0.5 - _distances(reach)).clip(0, 1))


@cache
def _disc(deviation_px: float) -> _Smooth:
    """As a lens that is out of focus takes the mean."""
    near = _distances(2 * deviation_px)
    weights = (2 * deviation_px + 0.5 - np.hypot(near[:, None], near)).clip(0, 1)
    return partial(cv2.filter2D, ddepth=-1, kernel=weights / weights.sum(), borderType=_EDGE)


def _distances(reach_px: float) -> Floats:
    return np.abs(np.arange(-round(reach_px), round(reach_px) + 1, dtype=np.float32))


def _separable(weights: Floats) -> _Smooth:
    shares = weights / weights.sum()
    return partial(cv2.sepFilter2D, ddepth=-1, kernelX=shares, kernelY=shares, borderType=_EDGE)


def _blur(smooth: Callable[[float], _Smooth], canvas: Canvas, box: Box, level: int) -> None:
    if level > len(_DEVIATIONS):
        pixelate(canvas, box, level)
        return
    share = _DEVIATIONS[level - 1]
    for region in canvas.regions(box):
        height, width = region.shape[:2]
        longer = max(height, width)
        working = min(longer, max(_LEAST_WORKING_PX, round(_WORKING_DEVIATION_PX / share)))
        size_wh = max(1, round(width * working / longer)), max(1, round(height * working / longer))
        blurred = smooth(share * working)(resize(region, size_wh))
        region[:] = cv2.resize(blurred, (width, height)).reshape(region.shape)


gaussian, box, mean = (partial(_blur, smooth) for smooth in (_gaussian, _square, _disc))
