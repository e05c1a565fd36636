"""What a swap paints: stand-ins, on a backdrop made from the mask's surroundings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from roadveil.canvas import Box, Canvas
from roadveil.masks import Mask
from roadveil_models.boxes import Floats, Pixels

_RING = 0.12
"""Around a mask, as a share of its size: where the colours behind the stand-in come from."""
_SAMPLES_IN_RING = 3
_BACKDROP_WH = (12, 12)
USUAL_LEVEL = 130
_CELLS_YX = np.argwhere(np.ones(_BACKDROP_WH[::-1])).astype(np.float32)
_SPREADING = (0.5 + ((_CELLS_YX[:, None] - _CELLS_YX) ** 2).sum(axis=2)) ** -2
"""How much each cell of a backdrop takes from each other."""
_WHERE_NONE_IS_KNOWN = np.array([USUAL_LEVEL] * 3 + [1], np.float32) * 1e-7


@dataclass(frozen=True)
class Layer:
    """A stand-in as one frame shows it."""

    box: Box
    bgra: Pixels
    matrix: Floats
    zoom: float
    light: float


def composed(mask: Mask, backdrop: Floats, layers: Sequence[Layer]) -> Pixels:
    """With every stand-in that reaches into the mask, and no finer than the finest of them."""
    left, top, right, bottom = mask.box
    near = [layer for layer in layers if _meet(layer.box, mask.box)]
    coarseness = max(1, min(layer.zoom for layer in near))
    width, height = (math.ceil(length / coarseness) for length in mask.size_wh)
    across, down = width / (right - left), height / (bottom - top)
    bgr = cv2.resize(cv2.convertScaleAbs(backdrop), (width, height))
    for layer in near:
        reach = np.subtract(layer.box, [left, top] * 2) * ([across, down] * 2)
        x0, y0, x1, y1 = reach.clip(0).round().astype(int).tolist()
        if (behind := bgr[y0:y1, x0:x1]).size:
            placing = np.array(
                [[across, 0, -left * across - x0], [0, down, -top * down - y0], [0, 0, 1]]
            )
            bgra = cv2.warpPerspective(layer.bgra, placing @ layer.matrix, behind.shape[1::-1])
            alpha = cv2.cvtColor(cv2.extractChannel(bgra, 3), cv2.COLOR_GRAY2BGR)
            shown = cv2.multiply(
                cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR), alpha, scale=layer.light / 255
            )
            behind[:] = cv2.add(shown, cv2.multiply(behind, cv2.bitwise_not(alpha), scale=1 / 255))
    return bgr


def backdrop_of(canvas: Canvas, box: Box, masks_xyxy: Floats) -> Floats:
    """Small, and as BGR: the colours around a box, run together. No masked pixel has a part."""
    ring_x, ring_y = (math.ceil((box[axis + 2] - box[axis]) * _RING) for axis in (0, 1))
    left, top = max(0, box[0] - ring_x), max(0, box[1] - ring_y)
    right, bottom = min(canvas.size_wh[0], box[2] + ring_x), min(canvas.size_wh[1], box[3] + ring_y)
    step = max(1, min(ring_x, ring_y) // _SAMPLES_IN_RING)
    known = cv2.cvtColor(canvas.read_bgr((left, top, right, bottom), step), cv2.COLOR_BGR2BGRA)
    covered = np.ceil((masks_xyxy - [left, top] * 2) / step).clip(0).astype(int)
    for x0, y0, x1, y1 in covered.tolist():
        known[y0:y1, x0:x1] = 0
    small = cv2.resize(known, _BACKDROP_WH, interpolation=cv2.INTER_AREA)
    summed = _SPREADING @ small.reshape(-1, 4) + _WHERE_NONE_IS_KNOWN
    return np.asarray(summed[:, :3] / summed[:, 3:]).reshape(*_BACKDROP_WH[::-1], 3)[1:-1, 1:-1]


def _meet(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
