"""Labelled faces with their eyes, nose and mouth, which YuNet finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from roadveil_models.boxes import Floats, Kind, Pixels, around, centres_xy, iou, sizes_wh
from roadveil_models.coco import LabelledPicture
from roadveil_models.session import Session
from training import peers
from training.views import cut_view

CROP_SIDE = 160
FACE_PX = 76
"""The longer side of the face's box, which is in the middle of its crop."""
_MIN_WIDTH = 24
_MIN_SCORE = 0.75
_MIN_IOU = 0.5


@dataclass(frozen=True)
class Landmarked:
    bgr: Pixels
    points: Floats
    score: float
    width_px: float
    """In the picture that it was cut from."""


def landmarked(pictures: Sequence[LabelledPicture], yunet: Session) -> Iterator[Landmarked]:
    middle, size_wh = np.full(2, CROP_SIDE / 2), (CROP_SIDE, CROP_SIDE)
    for picture in pictures:
        is_large = (picture.kinds == Kind.FACE) & (sizes_wh(picture.xyxy)[:, 0] >= _MIN_WIDTH)
        for box in picture.xyxy[is_large & ~picture.ignored]:
            scale = FACE_PX / sizes_wh(box).max()
            bgr = cut_view(picture, np.eye(2) * scale, centres_xy(box), middle, size_wh).bgr
            found, points = peers.look("yunet", yunet, bgr, 1, _MIN_SCORE)
            fits = iou(found.xyxy, around(middle, sizes_wh(box) * scale)[None])[:, 0] >= _MIN_IOU
            if fits.any():
                score, width = float(found.scores[fits].max()), float(sizes_wh(box)[0])
                yield Landmarked(bgr, points[fits].mean(axis=0).astype(np.float32), score, width)
