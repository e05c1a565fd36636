"""A mosaic, with a fixed number of cells along the mask however large that is."""

import cv2

from roadveil.canvas import Box, Canvas, Plane
from roadveil_models.boxes import Pixels

_CELLS = (14, 7, 4, 2, 1)
"""Along the longer side, by level."""


def pixelate(canvas: Canvas, box: Box, level: int) -> None:
    grid_wh = grid(box, _CELLS[level - 1])
    for region in canvas.regions(box):
        spread(cell_means(region, grid_wh), region)


def grid(box: Box, along: int) -> tuple[int, int]:
    """How many cells, across and down. They are about square, and at least two pixels."""
    width, height = box[2] - box[0], box[3] - box[1]
    side = max(2, width / along, height / along)
    return max(1, round(width / side)), max(1, round(height / side))


def cell_means(region: Plane, grid_wh: tuple[int, int]) -> Pixels:
    return cv2.resize(region, grid_wh, interpolation=cv2.INTER_AREA)


def spread(cells: Plane, region: Plane, how: int = cv2.INTER_NEAREST_EXACT) -> None:
    """Paint `cells` over all of `region`."""
    region[:] = cv2.resize(cells, region.shape[1::-1], interpolation=how).reshape(region.shape)
