"""Laying labels on the picture that they are for, and deciding which objects count."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roadveil_models.boxes import Detections, Kind, sizes_wh
from roadveil_verifier import shapes
from roadveil_verifier.inputs.remarks import NotJudged
from roadveil_verifier.labels.objects import UNIT_SIZE, Label, PictureLabels
from roadveil_verifier.profiles import Limits

_FACE_ASPECT = 1.25
"""Height over width with the forehead."""
_ASPECT_TOLERANCE = 0.03
_SIZE_TOLERANCE_PX = 0.01
"""Shares of a picture's size, as YOLO stores, come back a hair short."""


def placed(picture: PictureLabels, size_wh: tuple[int, int] | None) -> list[Label]:
    """The labels in the pixels of a picture of this size, cut off at its edge."""
    if size_wh is None:
        if picture.size_wh == UNIT_SIZE and picture.labels:
            raise NotJudged("no_anonymized")  # Without its size, nobody can say what qualifies.
        return picture.labels
    factors = np.divide(size_wh, picture.size_wh or size_wh)
    if picture.size_wh != UNIT_SIZE and abs(factors[0] / factors[1] - 1) > _ASPECT_TOLERANCE:
        width, height = picture.size_wh or size_wh
        raise NotJudged("labels_do_not_fit", f"{width:g}x{height:g} ≠ {size_wh[0]}x{size_wh[1]}")
    labels = [
        replace(label, shape=shapes.within(shapes.scaled(label.shape, factors), size_wh))
        for label in picture.labels
    ]
    for label, given in zip(labels, picture.labels, strict=True):
        if not label.shape.area and label.attributes.qualifies:
            box = ",".join(map(str, shapes.box_of(given.shape)))
            raise NotJudged("labels_do_not_fit", f"{box} ∉ {size_wh[0]}x{size_wh[1]}")
    return [label for label in labels if label.shape.area]


def qualifies(label: Label, limits: Limits) -> bool:
    """An object that does not is neither hit nor miss, and a mask on it is not false."""
    is_large = shapes.sides(label.shape)[1] >= limits.short_side_px(label.kind) - _SIZE_TOLERANCE_PX
    visible = label.attributes.visible
    is_visible = visible is None or limits.is_visible(label.kind, visible)
    return label.attributes.qualifies and is_large and is_visible


def places_of(labels: Sequence[Label]) -> Detections:
    """The labels in the boxes that the networks know: upright, and a face's with its forehead."""
    xyxy = np.array([label.shape.bounds for label in labels]).reshape(-1, 4)
    kinds = np.array([label.kind for label in labels], int)
    width, height = sizes_wh(xyxy).T
    xyxy[:, 1] -= np.clip(width * _FACE_ASPECT - height, 0, height * 0.3) * (kinds == Kind.FACE)
    return Detections(xyxy, kinds, np.ones(len(labels)))
