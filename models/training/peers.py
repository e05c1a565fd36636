"""YuNet and HyperLPR3: other people's networks, which teach outlines and are compared with ours."""

from collections.abc import Callable

import cv2
import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind, Pixels, around
from roadveil_models.proposals import sigmoid
from roadveil_models.session import Session
from roadveil_models.yuv import resize

Network = Callable[[Session, Pixels, float, float], tuple[Detections, Floats]]
"""From a BGR picture, a scale and a least score to every cell's box and points, duplicates too."""

_STRIDES = (8, 16, 32)
_HYPERLPR3_ANCHORS = np.array(
    [4, 5, 8, 10, 13, 16, 23, 29, 43, 55, 73, 105, 146, 217, 231, 300, 335, 433]
).reshape(3, 3, 2)


def yunet(
    session: Session, bgr: Pixels, scale: float, min_score: float
) -> tuple[Detections, Floats]:
    """Faces. The points are both eyes, the nose and both corners of the mouth."""
    batch = _batch(bgr, scale)
    outputs = session.run(batch)
    found, points = [], []
    for level, stride in enumerate(_STRIDES):
        is_face, is_object, raw, marks = (outputs[part * 3 + level][0] for part in range(4))
        scores = np.sqrt((is_face * is_object).clip(0, 1))[:, 0]
        kept = np.flatnonzero(scores >= min_score)
        cells = np.column_stack(np.divmod(kept, batch.shape[3] // stride)[::-1])
        xyxy = around(cells + raw[kept, :2], np.exp(raw[kept, 2:])) * stride / scale
        found.append(Detections(xyxy, np.full(len(kept), Kind.FACE), scores[kept]))
        points.append((marks[kept].reshape(-1, 5, 2) + cells[:, None]) * stride / scale)
    return Detections.join(found), np.concatenate(points)


def hyperlpr3(
    session: Session, bgr: Pixels, scale: float, min_score: float
) -> tuple[Detections, Floats]:
    """Plates. The points are the corners, clockwise from the top left."""
    outputs = session.run(_batch(bgr[..., ::-1], scale) / np.float32(255))
    found, points = [], []
    for output, stride, anchors in zip(outputs, _STRIDES, _HYPERLPR3_ANCHORS, strict=True):
        values = output.reshape(3, 15, *output.shape[2:])
        scores = sigmoid(values[:, 4]) * sigmoid(values[:, 13:].max(axis=1))
        shapes, rows, columns = kept = np.nonzero(scores >= min_score)
        raw, cells = values[shapes, :, rows, columns], np.column_stack([columns, rows])
        centres = (sigmoid(raw[:, :2]) * 2 - 0.5 + cells) * stride
        xyxy = around(centres, (sigmoid(raw[:, 2:4]) * 2) ** 2 * anchors[shapes]) / scale
        found.append(Detections(xyxy, np.full(len(raw), Kind.PLATE), scores[kept]))
        corners = raw[:, 5:13].reshape(-1, 4, 2) * anchors[shapes][:, None]
        points.append((corners + cells[:, None] * stride) / scale)
    return Detections.join(found), np.concatenate(points)


def _batch(pixels: Pixels, scale: float) -> Floats:
    small = resize(pixels, (round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)))
    below, beside = -small.shape[0] % 32, -small.shape[1] % 32
    padded = cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    return np.ascontiguousarray(padded.transpose(2, 0, 1)[None], np.float32)
