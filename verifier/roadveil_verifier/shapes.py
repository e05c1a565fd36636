"""Outlines of objects and masks. All are Shapely geometries, in pixels of the picture as shown."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import affinity
from shapely.geometry.base import BaseGeometry as Shape

from roadveil_models.boxes import Floats, Pixels

__all__ = ["Shape"]

Box = tuple[int, int, int, int]
_MAX_COORDINATE = 1e6


def rectangle(xyxy: ArrayLike, degrees: float = 0) -> Shape:
    """From two opposite corners, turned clockwise about its centre."""
    x1, y1, x2, y2 = np.asarray(xyxy, float)
    return _turned(polygon([x1, y1, x2, y1, x2, y2, x1, y2]), degrees)


def ellipse(xyxy: ArrayLike, degrees: float = 0) -> Shape:
    """The one that fills a box, turned clockwise about its centre."""
    first, second = np.asarray(xyxy, float).reshape(2, 2)
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    unit = np.column_stack([np.cos(angles), np.sin(angles)])
    return _turned(polygon((first + second) / 2 + unit * (second - first) / 2), degrees)


def polygon(points: ArrayLike) -> Shape:
    """From three or more points, paired or flat. Raises `ValueError` if they make no outline."""
    numbers = np.asarray(points, float).ravel()
    if len(numbers) < 6 or len(numbers) % 2:
        raise ValueError("an outline needs three points or more, each with x and y")
    if not (np.abs(numbers) < _MAX_COORDINATE).all():
        raise ValueError("a coordinate is not a number of pixels")
    outline = shapely.Polygon(numbers.reshape(-1, 2))
    # Four corners that were clicked out of order cross each other.
    return outline if outline.is_valid else outline.convex_hull


def _turned(shape: Shape, degrees: float) -> Shape:
    if not math.isfinite(degrees):
        raise ValueError("an angle is not a number")
    return affinity.rotate(shape, degrees) if degrees else shape


def within(shape: Shape, size_wh: tuple[int, int]) -> Shape:
    """The part that is in a picture."""
    return shape.intersection(shapely.box(0, 0, *size_wh))


def scaled(shape: Shape, factors_xy: ArrayLike) -> Shape:
    return shapely.transform(shape, lambda points: points * np.asarray(factors_xy))


def moved(shape: Shape, offset_xy: ArrayLike) -> Shape:
    return shapely.transform(shape, lambda points: points + np.asarray(offset_xy))


def box_of(shape: Shape) -> Box:
    """The whole pixels around a shape: at least one."""
    left, top, right, bottom = (round(edge) for edge in shape.bounds)
    return left, top, max(right, left + 1), max(bottom, top + 1)


def corners(shape: Shape) -> Floats:
    """The smallest turned rectangle around a shape, clockwise, with its long upper side first."""
    points = shapely.get_coordinates(shapely.oriented_envelope(shape))[:4]
    centre = points.mean(axis=0)
    sides = np.diff(points[:3], axis=0)
    along, across = sides[np.argsort(-np.hypot(*sides.T))] / 2
    along = along if along[0] >= 0 else -along
    down = np.array([-along[1], along[0]]) * np.hypot(*across) / np.hypot(*along)
    return np.asarray(np.add([-along - down, along - down, along + down, down - along], centre))


def sides(shape: Shape) -> tuple[float, float]:
    """The long and the short side of the smallest turned rectangle around a shape."""
    first, second, third, _ = corners(shape)
    return math.dist(first, second), math.dist(second, third)


def straightened(pixels: Pixels, shape: Shape, height: int, margin: float = 0) -> Pixels:
    """A shape's rectangle, level and `height` high, plus that share of its short side around."""
    long, short = sides(shape)
    width = min(max(1, round(height * long / short)), 12 * height)
    pad = round(margin * height)
    # Warping alone would alias where it shrinks.
    finer = max(1, round(short / height))
    target = (np.array([[0, 0], [width, 0], [width, height]]) + pad) * finer - 0.5
    matrix = cv2.getAffineTransform(
        (corners(shape)[:3] - 0.5).astype(np.float32), target.astype(np.float32)
    )
    size_wh = width + 2 * pad, height + 2 * pad
    fine_wh = size_wh[0] * finer, size_wh[1] * finer
    level = cv2.warpAffine(pixels, matrix, fine_wh, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return cv2.resize(level, size_wh, interpolation=cv2.INTER_AREA)


def rings(shape: Shape) -> list[Floats]:
    """The outer points of each of its parts that has an area."""
    parts = (part for part in shapely.get_parts(shape) if isinstance(part, shapely.Polygon))
    return [shapely.get_coordinates(part.exterior)[:-1] for part in parts if part.area]


def draw(shapes: Sequence[Shape], size_wh: tuple[int, int]) -> Pixels:
    """255 on each pixel that a shape touches."""
    drawn = np.zeros(size_wh[::-1], np.uint8)
    for shape in shapes:
        for ring in rings(shape):
            cv2.fillPoly(drawn, [((ring - 0.5) * 16).round().astype(np.int32)], (255,), shift=4)
    return drawn


def unpacked(wkb: bytes) -> Shape:
    return shapely.from_wkb(wkb)
