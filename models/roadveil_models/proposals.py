"""The detector's first stage: one pass for faces and plates over each level of a pyramid."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from roadveil_models.boxes import (
    Detections,
    Floats,
    Ints,
    Pixels,
    areas,
    around,
    clip,
    merge_duplicates,
)
from roadveil_models.session import Session
from roadveil_models.yuv import OUTSIDE_YUV, Yuv, resize

STRIDE = 8
_ALIGNMENT = 32
_LARGEST_OBJECT = 100
"""The network knows objects up to about this size, so the last level is no larger."""
TILE = 1088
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
    session: Session,
    picture: Yuv,
    first_scale: float,
    step: float,
    min_score: float,
    alignment: int = _ALIGNMENT,
) -> Detections:
    """Everything that might be an object. The network takes sides that `alignment` divides."""
    return search(partial(_look, session, min_score, alignment), picture, first_scale, step)


def search(
    look: Callable[[Pixels], Detections],
    picture: Yuv,
    first_scale: float,
    step: float,
    largest_object: int = _LARGEST_OBJECT,
    tile_side: int = TILE,
) -> Detections:
    """What `look` finds in the YUV tiles of a pyramid, each level `step` times smaller."""
    width, height = picture.size_wh
    level, scale, found = None, first_scale, []
    while level is None or max(level.shape[:2]) > largest_object:
        size_wh = (max(1, round(width * scale)), max(1, round(height * scale)))
        level = picture.packed(size_wh) if level is None else resize(level, size_wh)
        to_picture = np.array([width / size_wh[0], height / size_wh[1]] * 2, np.float32)
        for tile, origin in _tiles(level, tile_side):
            seen = look(tile)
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


def cell_boxes(rows: Ints, columns: Ints, raw: Floats) -> Floats:
    """The boxes that cells give: a row of `raw` begins with an offset and a log size, in cells."""
    centres = (np.column_stack([columns, rows]) + 0.5 + raw[..., :2]) * STRIDE
    return around(centres, np.exp(raw[..., 2:4]) * STRIDE).astype(np.float32)


def _tiles(level: Pixels, side: int) -> Iterator[tuple[Pixels, tuple[int, int]]]:
    for top, bottom in _spans(level.shape[0], side):
        for left, right in _spans(level.shape[1], side):
            yield level[top:bottom, left:right], (left, top)


def _spans(length: int, side: int) -> list[tuple[int, int]]:
    overlap = min(_TILE_OVERLAP, side // 3)
    count = max(1, -((overlap - length) // (side - overlap)))
    pitch = -((overlap - length) // count)
    return [(place * pitch, (place + 1) * pitch + overlap) for place in range(count)]


def _look(session: Session, min_score: float, alignment: int, tile: Pixels) -> Detections:
    below, beside = -tile.shape[0] % alignment, -tile.shape[1] % alignment
    padded = cv2.copyMakeBorder(tile, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=OUTSIDE_YUV)
    logits, boxes = (output[0] for output in session.run(padded[None]))
    kinds, rows, columns = np.nonzero(logits > np.log(min_score / (1 - min_score)))
    xyxy = cell_boxes(rows, columns, boxes[:, rows, columns].T)
    return Detections(xyxy, kinds, sigmoid(logits[kinds, rows, columns]))
