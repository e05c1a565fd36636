"""A mosaic, with a fixed number of cells along the mask however large that is."""

import cv2

from roadveil.canvas import Box, Canvas, Plane
from roadveil_models.boxes import Pixels

_CELLS = (14, 7, 4, 2, 1)
"""Along the longer side, by level."""
_FINER = 4


def pixelate(canvas: Canvas, box: Box, level: int) -> None:
    grid_wh = grid(box, _CELLS[level - 1])
    for region in canvas.regions(box):
        spread(cell_means(region, grid_wh), region)


def grid(box: Box, along: int) -> tuple[int, int]:
    """How many cells, across and down. They are about square, and at least two pixels."""
    width, height = box[2] - box[0], box[3] - box[1]
    side = max(2, width / along, height / along)
    return max(1, round(width / side)), max(1, round(height / side))


def cell_means(region: Pixels, grid_wh: tuple[int, int]) -> Pixels:
    """Halving is many times faster than any other ratio, so it goes first."""
    height, width = region.shape[:2]
    while width >= _FINER * grid_wh[0] and height >= _FINER * grid_wh[1]:
        height, width = (height + 1) // 2, (width + 1) // 2
        region = cv2.resize(region, (width, height))
    return cv2.resize(region, grid_wh, interpolation=cv2.INTER_AREA)


def spread(cells: Pixels, region: Plane) -> None:
    """Paint each cell's value over its part of `region`."""
    height, width = region.shape[:2]
    rows = cv2.resize(cells, (width, len(cells)), interpolation=cv2.INTER_NEAREST_EXACT)
    for place, row in enumerate(rows.reshape(len(cells), *region.shape[1:])):
        region[place * height // len(cells) : (place + 1) * height // len(cells)] = row
