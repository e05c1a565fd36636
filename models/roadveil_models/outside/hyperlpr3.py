"""HyperLPR3's plate detector: a YOLOv5 with corners, whose three heads are left undecoded."""

import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind, Pixels, around
from roadveil_models.outside.inputs import planes
from roadveil_models.proposals import sigmoid
from roadveil_models.session import Session

_STRIDES = (8, 16, 32)
_ANCHORS = np.array(
    [4, 5, 8, 10, 13, 16, 23, 29, 43, 55, 73, 105, 146, 217, 231, 300, 335, 433]
).reshape(3, 3, 2)


def decode(session: Session, bgr: Pixels, min_score: float) -> tuple[Detections, Floats]:
    """The points are the corners, clockwise from the top left."""
    outputs = session.run(planes(session, bgr[..., ::-1]) / np.float32(255))
    found, points = [], []
    for output, stride, anchors in zip(outputs, _STRIDES, _ANCHORS, strict=True):
        values = output.reshape(3, 15, *output.shape[2:])
        scores = sigmoid(values[:, 4]) * sigmoid(values[:, 13:].max(axis=1))
        shapes, rows, columns = kept = np.nonzero(scores >= min_score)
        raw, cells = values[shapes, :, rows, columns], np.column_stack([columns, rows])
        centres = (sigmoid(raw[:, :2]) * 2 - 0.5 + cells) * stride
        xyxy = around(centres, (sigmoid(raw[:, 2:4]) * 2) ** 2 * anchors[shapes])
        found.append(Detections(xyxy, np.full(len(raw), Kind.PLATE), scores[kept]))
        corners = raw[:, 5:13].reshape(-1, 4, 2) * anchors[shapes][:, None]
        points.append(corners + cells[:, None] * stride)
    return Detections.join(found), np.concatenate(points)
