"""Masks of known place, painted with plain OpenCV, for a reference set that has none."""

from collections.abc import Callable, Sequence
from random import Random

import cv2
import numpy as np
import shapely

from roadveil_models.boxes import Pixels, around, centres_xy, sizes_wh
from roadveil_verifier import shapes

Style = Callable[[Pixels, float], Pixels]
"""From the pixels around a mask and its object's short side to what is painted."""

_MISSED = 0.12
_PART_COVERED = 0.16
_PART_SHARES = ((0.15, 0.42), (0.58, 0.85))
"""Not near a half, where one pixel's doubt about an edge decides between hit and miss."""


def _mosaic(bgr: Pixels, side: float) -> Pixels:
    height, width = bgr.shape[:2]
    cells = max(1, round(3 * width / side)), max(1, round(3 * height / side))
    coarse = cv2.resize(bgr, cells, interpolation=cv2.INTER_AREA)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)


STYLES: dict[str, Style] = {
    "black": lambda bgr, _: np.zeros_like(bgr),
    "grey": lambda bgr, _: np.full_like(bgr, 128),
    "blur": lambda bgr, side: cv2.GaussianBlur(bgr, (0, 0), side / 3),
    "mosaic": _mosaic,
}


def paint_some(
    bgr: Pixels, objects: Sequence[shapes.Shape], rng: Random, styles: Sequence[Style]
) -> tuple[Pixels, list[float]]:
    """Leave some objects, cover some in part and the rest whole. Gives each one's true coverage."""
    size_wh = bgr.shape[1], bgr.shape[0]
    masked, painted, style = bgr.copy(), np.zeros(bgr.shape[:2], np.uint8), rng.choice(styles)
    for shape in objects:
        if rng.random() >= _MISSED:
            region = _region(shape, size_wh, rng)
            left, top, width, height = cv2.boundingRect(region)
            if width and height:
                place = np.s_[top : top + height, left : left + width]
                cv2.copyTo(
                    style(masked[place], shapes.sides(shape)[1]), region[place], masked[place]
                )
                painted |= region
    return masked, [_share_painted(painted, shape) for shape in objects]


def _region(shape: shapes.Shape, size_wh: tuple[int, int], rng: Random) -> Pixels:
    box, draw = np.array(shape.bounds), rng.random()
    grown = around(centres_xy(box), sizes_wh(box) * rng.uniform(1, 1.4))
    region = np.zeros(size_wh[::-1], np.uint8)
    if draw < _PART_COVERED:
        edge, share = rng.randrange(4), rng.uniform(*rng.choice(_PART_SHARES))
        grown[edge] = box[edge - 2] + (box[edge] - box[edge - 2]) * share
    if draw < 0.7:
        left, top, right, bottom = grown.round().clip(0).astype(int)
        region[top:bottom, left:right] = 255
        return region
    turned = (centres_xy(grown) - 0.5).tolist(), sizes_wh(grown).tolist(), rng.uniform(-12, 12)
    if draw < 0.88:
        return cv2.ellipse(region, turned, (255,), -1)
    return cv2.fillPoly(region, [cv2.boxPoints(turned).round().astype(np.int32)], (255,))


def _share_painted(painted: Pixels, shape: shapes.Shape) -> float:
    """Counted in pixels, by another route than the verifier takes."""
    left, top, right, bottom = shapes.box_of(shape)
    rows, columns = np.mgrid[top:bottom, left:right]
    inside = shapely.contains_xy(shape, columns + 0.5, rows + 0.5)
    return float((painted[rows[inside], columns[inside]] > 0).mean()) if inside.any() else 0.0
