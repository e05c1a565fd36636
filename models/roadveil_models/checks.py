"""The detector's second stage: a closer look at each proposal, cut from the full-size picture."""

import numpy as np

from roadveil_models.boxes import Detections, Floats, Ints, Kind, around, centres_xy, sizes_wh
from roadveil_models.session import Session
from roadveil_models.yuv import Yuv

CROP_SIDE = 64
_BATCH = 16


def crop_sizes(size_wh: Floats, kinds: Ints) -> Floats:
    """How much is cut around each object. Shoulders and bumpers tell as much as the object does."""
    width, height = size_wh.T
    for_face = np.column_stack([np.maximum(width, height) * 1.8] * 2)
    for_plate = np.column_stack([np.maximum(width, height) * 1.7, np.maximum(height * 2.2, width)])
    return np.where(kinds[:, None] == Kind.FACE, for_face, for_plate)


def check(session: Session, picture: Yuv, proposals: Detections) -> Floats:
    """For each proposal, the logit that it is what it was proposed as."""
    xyxy, kinds = proposals.xyxy, proposals.kinds
    regions = around(centres_xy(xyxy), crop_sizes(sizes_wh(xyxy), kinds))
    logits = [np.zeros((0, len(Kind)), np.float32)]
    for start in range(0, len(regions), _BATCH):
        crops = [picture.crop(region, CROP_SIDE) for region in regions[start : start + _BATCH]]
        logits += session.run(np.stack(crops))
    return np.concatenate(logits)[np.arange(len(kinds)), kinds]
