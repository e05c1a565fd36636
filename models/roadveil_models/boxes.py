"""Boxes and their geometry.

A box is `xyxy`: left, top, right, bottom, in pixels, with right and bottom excluded.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]
Pixels = NDArray[Any]
"""Bytes. The type says no more because OpenCV's annotations drop the element type."""


class Kind(IntEnum):
    """What is hidden. The value is the class's channel in our networks."""

    FACE = 0
    PLATE = 1

    @property
    def label(self) -> str:
        """The name used in files."""
        return self.name.lower()


@dataclass(frozen=True)
class Detections:
    """The objects found in one picture, one row each."""

    xyxy: Floats
    kinds: Ints
    scores: Floats

    @classmethod
    def empty(cls) -> "Detections":
        return cls(np.zeros((0, 4), np.float32), np.zeros(0, np.int64), np.zeros(0, np.float32))

    @classmethod
    def join(cls, parts: Iterable["Detections"]) -> "Detections":
        rows = [cls.empty(), *parts]
        return cls(
            np.concatenate([part.xyxy for part in rows]),
            np.concatenate([part.kinds for part in rows]),
            np.concatenate([part.scores for part in rows]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def same_kind(self, others: "Detections") -> Flags:
        """Whether each of these (rows) is of the kind of each of the others (columns)."""
        return np.asarray(self.kinds[:, None] == others.kinds[None])

    def __getitem__(self, rows: Flags | Ints | slice) -> "Detections":
        return Detections(self.xyxy[rows], self.kinds[rows], self.scores[rows])


def sizes_wh(xyxy: Floats) -> Floats:
    return xyxy[..., 2:] - xyxy[..., :2]


def centres_xy(xyxy: Floats) -> Floats:
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def around(centre_xy: Floats, size_wh: Floats) -> Floats:
    """Boxes with the given centres and sizes."""
    return np.concatenate([centre_xy - size_wh / 2, centre_xy + size_wh / 2], axis=-1)


def corners_of(xyxy: Floats) -> Floats:
    """Each box's four corners, clockwise from the top left."""
    return xyxy[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def areas(xyxy: Floats) -> Floats:
    size = np.maximum(sizes_wh(xyxy), 0)
    return size[..., 0] * size[..., 1]


def clip(xyxy: Floats, size_wh: tuple[int, int]) -> Floats:
    """The part of each box that is inside a picture."""
    return np.minimum(np.maximum(xyxy, 0), np.array(size_wh * 2, xyxy.dtype))


def intersections(a: Floats, b: Floats) -> Floats:
    """The area that each box of `a` (rows) shares with each box of `b` (columns)."""
    corner = np.maximum(a[:, None, :2], b[None, :, :2])
    far_corner = np.minimum(a[:, None, 2:], b[None, :, 2:])
    return areas(np.concatenate([corner, far_corner], axis=-1))


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union of each box of `a` (rows) with each box of `b` (columns)."""
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b)[None] - shared, 1e-9)


def merge_duplicates(found: Detections, min_iou: float) -> Detections:
    """One box per object, best first: the mean of each group that overlaps, weighted by odds."""
    found = found[np.argsort(-found.scores, kind="stable")]
    odds = (found.scores + 1e-6) / (1.001 - found.scores)
    free = np.arange(len(found))
    leaders, boxes = [], []
    while len(free):
        leader, xyxy = free[0], found.xyxy[free]
        overlap = iou(xyxy[:1], xyxy)[0] * (found.kinds[free] == found.kinds[leader])
        overlap[0] = 1
        weights = odds[free] * overlap * (overlap >= min_iou)
        leaders.append(leader)
        boxes.append(weights @ xyxy / weights.sum())
        free = free[overlap < min_iou]
    xyxy = np.array(boxes, np.float32).reshape(-1, 4)
    return Detections(xyxy, found.kinds[leaders], found.scores[leaders])


def is_part_of_better(found: Detections, min_share: float = 0.75) -> Flags:
    """Which boxes lie mostly inside one of the same kind with a higher score."""
    inside = intersections(found.xyxy, found.xyxy) >= areas(found.xyxy)[:, None] * min_share
    inside &= found.same_kind(found)
    inside &= found.scores[:, None] < found.scores[None]
    return np.asarray(inside.any(axis=1))
