"""Labels from the lab's detector, in the standard's boxes, with the doubtful ones marked."""

import math

import cv2
import numpy as np

from roadveil_models.boxes import Floats, Kind, Pixels, around
from roadveil_models.yuv import Yuv
from roadveil_verifier import shapes
from roadveil_verifier.inputs.shots import Place
from roadveil_verifier.labels.objects import Attributes, Label, PictureLabels
from roadveil_verifier.metrics.sharpness import sharpness
from roadveil_verifier.models import Models
from roadveil_verifier.ocr import plate_crop
from roadveil_verifier.profiles import Limits

_LIKELY_SCORE = 0.8
"""Below this, most detections are no object: they are shown to the reviewer and do not count."""
_CERTAIN_SCORE = 0.95
_UPRIGHT_DEGREES = {Kind.FACE: 15, Kind.PLATE: 2}
_UNREAD_PLATE_SHARPNESS = 0.75
"""A plate that OCR cannot read is seldom legible unless it is this sharp."""
_NEAR_SIZE = 0.1
_NEAR_SHARPNESS = 0.15
_EDGE_PX = 4


def label_shot(place: Place, original: Pixels, models: Models, limits: Limits) -> PictureLabels:
    return PictureLabels(
        source=place.source,
        labels=label_picture(original, models, limits),
        frame=place.original_frame,
        stream=place.stream,
        size_wh=(original.shape[1], original.shape[0]),
        reviewed=False,
    )


def label_picture(bgr: Pixels, models: Models, limits: Limits) -> list[Label]:
    """Every face and plate, also those too small to count: a mask on one of them is not false."""
    outlined = models.labeller.find(Yuv.from_bgr(bgr))
    grey, size_wh = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), (bgr.shape[1], bgr.shape[0])
    labels = []
    for number, score, corners in zip(
        outlined.found.kinds, outlined.found.scores.tolist(), outlined.corners, strict=True
    ):
        kind = Kind(number)
        shape = _standard_box(kind, corners)
        if shapes.within(shape, size_wh).area < 1:
            continue
        size = shapes.sides(shape)[1] / max(limits.short_side_px(kind), 1)
        if size < 1 - _NEAR_SIZE:
            labels.append(Label(kind, shape, Attributes(qualifies=False, score=round(score, 3))))
            continue
        visible = shapes.within(shape, size_wh).area / shape.area
        least = max(limits.sharpness.value, _UNREAD_PLATE_SHARPNESS * (kind == Kind.PLATE))
        above_limit = sharpness(grey, kind, shape) - least
        is_read = kind == Kind.PLATE and models.reader.read(plate_crop(bgr, shape)).is_plate
        doubts = {
            "score": score < _CERTAIN_SCORE,
            "size": size < 1 + _NEAR_SIZE,
            "sharpness": above_limit < _NEAR_SHARPNESS and not is_read,
            "legibility": kind == Kind.PLATE and not is_read,
            "edge": min(*shape.bounds[:2], *np.subtract(size_wh, shape.bounds[2:])) < _EDGE_PX,
        }
        attributes = Attributes(
            qualifies=score >= _LIKELY_SCORE and (above_limit >= 0 or is_read),
            visible=round(visible, 2) if visible < 1 - 1e-6 else None,
            score=round(score, 3),
            review=tuple(reason for reason, holds in doubts.items() if holds),
        )
        labels.append(Label(kind, shape, attributes))
    return labels


def _standard_box(kind: Kind, corners: Floats) -> shapes.Shape:
    """Upright where that is near enough, since reviewers correct upright boxes faster."""
    along = (corners[1] - corners[0] + corners[2] - corners[3]) / 2
    down = (corners[3] - corners[0] + corners[2] - corners[1]) / 2
    if abs(along[0]) < abs(along[1]):
        along, down = down, along
    degrees = math.degrees(math.atan(along[1] / (along[0] or 1e-6)))
    is_upright = abs(degrees) <= _UPRIGHT_DEGREES[kind]
    if kind == Kind.PLATE and not is_upright:
        return shapes.polygon(corners.round(2))
    box = around(corners.mean(axis=0), np.array([np.hypot(*along), np.hypot(*down)]))
    return shapes.rectangle(box.round(2), 0 if is_upright else degrees)
