"""Laplace noise that makes a region differentially private: ε covers any change of all of it.

A region's n numbers can each change by their whole range, so the noise's scale is n * range / ε.
"""

import math
import os
from collections.abc import Sequence

import numpy as np

from roadveil.canvas import Box, Canvas, Plane
from roadveil.methods.pixelate import cell_means, grid, spread
from roadveil_models.boxes import Floats

PIXEL_EPSILONS = (10_000, 1000, 100, 10, 1)
CELL_EPSILONS = (1000, 100, 10, 1, 0.1)
_CELLS = 7
"""Along the longer side."""
_MANTISSA_BITS = 53
_ROWS_AT_ONCE = 256


def on_pixels(canvas: Canvas, box: Box, level: int) -> None:
    _add_noise(list(canvas.regions(box)), canvas.bits, PIXEL_EPSILONS[level - 1])


def on_cells(canvas: Canvas, box: Box, level: int) -> None:
    """A mosaic has few numbers, so the same ε takes far less noise."""
    regions = list(canvas.regions(box))
    cells = [cell_means(region, grid(box, _CELLS)) for region in regions]
    _add_noise(cells, canvas.bits, CELL_EPSILONS[level - 1])
    for noisy, region in zip(cells, regions, strict=True):
        spread(noisy, region)


def system_uniform(shape: tuple[int, ...]) -> Floats:
    """From 0 to below 1. A seeded generator could be run again, and its noise taken off."""
    words = np.frombuffer(os.urandom(8 * math.prod(shape)), np.uint64).reshape(shape)
    return (words >> (64 - _MANTISSA_BITS)) / 2.0**_MANTISSA_BITS


def _add_noise(planes: Sequence[Plane], bits: int, epsilon: float) -> None:
    top = (1 << bits) - 1
    scale = sum(plane.size for plane in planes) * top / epsilon
    for plane in planes:
        for row in range(0, len(plane), _ROWS_AT_ONCE):
            band = plane[row : row + _ROWS_AT_ONCE]
            signed = system_uniform(band.shape) * 2 - 1 + 2.0**-_MANTISSA_BITS
            noise = np.copysign(np.log1p(-np.abs(signed)), signed) * scale
            # Whole numbers are added, since the last bits of a float would give the pixel away.
            band[:] = (band + noise.round()).clip(0, top)
