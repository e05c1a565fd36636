"""The detector's first stage: one pass for faces and plates over each level of a pyramid."""

from collections.abc import Iterator

import cv2
import numpy as np

from roadveil_models.boxes import Detections, Floats, Pixels, areas, around, clip, merge_duplicates
from roadveil_models.session import Session
from roadveil_models.yuv import OUTSIDE_YUV, Yuv, resize

STRIDE = 8
_ALIGNMENT = 32
_LARGEST_OBJECT = 100
"""The network knows objects up to about this size, so the last level is no larger."""
_TILE = 1088
"""Larger levels are cut into tiles, which bounds memory."""
_TILE_OVERLAP = 160
_SAME_OBJECT_IOU = 0.35


def sigmoid(logits: Floats) -> Floats:
    scores: Floats = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    return scores


def logit(scores: Floats) -> Floats:
    scores = np.clip(scores, 1e-6, 1 - 1e-6)
    return np.log(scores / (1 - scores))


def propose(
    session: Session, picture: Yuv, first_scale: float, step: float, min_score: float
) -> Detections:
    """Everything that might be an object. Each level is `step` times smaller than the last."""
    width, height = picture.size_wh
    level, scale, found = None, first_scale, []
    while level is None or max(level.shape[:2]) > _LARGEST_OBJECT:
        size_wh = (max(1, round(width * scale)), max(1, round(height * scale)))
        level = picture.packed(size_wh) if level is None else resize(level, size_wh)
        to_picture = np.array([width / size_wh[0], height / size_wh[1]] * 2, np.float32)
        for tile, origin in _tiles(level):
            seen = _look(session, tile, min_score)
            xyxy = clip((seen.xyxy + origin * 2) * to_picture, picture.size_wh)
            found.append(Detections(xyxy, seen.kinds, seen.scores)[areas(xyxy) >= 4])
        scale /= step
    return merge_duplicates(Detections.join(found), _SAME_OBJECT_IOU)


def propose_within(
    session: Session,
    picture: Yuv,
    places: Floats,
    first_scale: float,
    step: float,
    min_score: float,
) -> tuple[Detections, Detections]:
    """`propose` inside some boxes only: what lies whole in one, and what its border may cut off."""
    whole, cut_off = [], []
    for place in places.round().astype(np.float32):
        seen = propose(session, picture.part(place), first_scale, step, min_score)
        seen = Detections(seen.xyxy + np.tile(place[:2], 2), seen.kinds, seen.scores)
        is_inner_border = np.abs(place - (0, 0, *picture.size_wh)) > 1
        is_cut = ((np.abs(seen.xyxy - place) < STRIDE) & is_inner_border).any(axis=1)
        whole.append(seen[~is_cut])
        cut_off.append(seen[is_cut])
    return merge_duplicates(Detections.join(whole), _SAME_OBJECT_IOU), Detections.join(cut_off)


def _tiles(level: Pixels) -> Iterator[tuple[Pixels, tuple[int, int]]]:
    for top, bottom in _spans(level.shape[0]):
        for left, right in _spans(level.shape[1]):
            yield level[top:bottom, left:right], (left, top)


def _spans(length: int) -> list[tuple[int, int]]:
    count = max(1, -((_TILE_OVERLAP - length) // (_TILE - _TILE_OVERLAP)))
    pitch = -((_TILE_OVERLAP - length) // count)
    return [(place * pitch, (place + 1) * pitch + _TILE_OVERLAP) for place in range(count)]


def _look(session: Session, tile: Pixels, min_score: float) -> Detections:
    below, beside = -tile.shape[0] % _ALIGNMENT, -tile.shape[1] % _ALIGNMENT
    padded = cv2.copyMakeBorder(tile, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=OUTSIDE_YUV)
    logits, boxes = (output[0] for output in session.run(padded[None]))
    kinds, rows, columns = np.nonzero(logits > np.log(min_score / (1 - min_score)))
    raw = boxes[:, rows, columns].T
    centres = (np.column_stack([columns, rows]) + 0.5 + raw[:, :2]) * STRIDE
    xyxy = around(centres, np.exp(raw[:, 2:]) * STRIDE).astype(np.float32)
    return Detections(xyxy, kinds, sigmoid(logits[kinds, rows, columns]))
