"""How masks lie on objects: coverage, IoU, and which masks are false."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from roadveil_models.boxes import Flags, Floats, Ints
from roadveil_verifier.shapes import Shape

SAME_OBJECT_IOU = 0.3
"""Low, since the standard's box leaves out the forehead and most reference boxes do not."""


@dataclass(frozen=True)
class Overlap:
    coverage: Floats
    """For each object, the share of it that is under any mask. It is not IoU."""
    shared: Floats
    """The area that each object (rows) shares with each mask (columns)."""
    ious: Floats

    @property
    def iou(self) -> Floats:
        """For each object, with the mask that fits it best."""
        return np.asarray(self.ious.max(axis=1, initial=0))

    @property
    def best_mask(self) -> Ints:
        """That mask's row; -1 if none touches the object."""
        return np.asarray(np.column_stack([np.zeros(len(self.ious)), self.ious]).argmax(axis=1) - 1)

    def touches(self, objects: Flags) -> Flags:
        """For each mask, whether it touches one of the chosen objects. If not, it is false."""
        return np.asarray(self.shared[objects].sum(axis=0) > 0)


def overlap(objects: Sequence[Shape], masks: Sequence[Shape]) -> Overlap:
    """Objects must have an area."""
    own, painted = np.array(objects, object), np.array(masks, object)
    shared = np.zeros((len(own), len(painted)))
    rows, columns = shapely.STRtree(painted).query(own, "intersects")
    shared[rows, columns] = shapely.area(shapely.intersection(own[rows], painted[columns]))
    areas = shapely.area(own)
    ious = shared / (areas[:, None] + shapely.area(painted)[None] - shared)
    covered = [
        shape.intersection(shapely.union_all(painted[row > 0])).area
        for shape, row in zip(own, shared, strict=True)
    ]
    coverage = (np.array(covered) / areas).round(9).clip(0, 1)
    return Overlap(coverage, shared, ious)


def matches(truth: Sequence[Shape], found: Sequence[Shape], allowed: Flags) -> dict[int, int]:
    """Rows of `truth` to rows of `found`, one to one and best first."""
    ious = overlap(truth, found).ious * allowed
    paired: dict[int, int] = {}
    for row, column in sorted(
        np.argwhere(ious >= SAME_OBJECT_IOU).tolist(), key=lambda p: -ious[*p]
    ):
        if row not in paired and column not in paired.values():
            paired[row] = column
    return paired
