"""YuNet, the face detector of libfacedetection and OpenCV."""

import numpy as np

from roadveil_models.boxes import Detections, Floats, Kind, Pixels, around
from roadveil_models.outside.inputs import planes
from roadveil_models.session import Session

_STRIDES = (8, 16, 32)


def decode(session: Session, bgr: Pixels, min_score: float) -> tuple[Detections, Floats]:
    """The points are both eyes, the nose and both corners of the mouth."""
    batch = planes(session, bgr)
    outputs = session.run(batch)
    found, points = [], []
    for level, stride in enumerate(_STRIDES):
        is_face, is_object, raw, marks = (outputs[part * 3 + level][0] for part in range(4))
        scores = np.sqrt((is_face * is_object).clip(0, 1))[:, 0]
        kept = np.flatnonzero(scores >= min_score)
        cells = np.column_stack(np.divmod(kept, batch.shape[3] // stride)[::-1])
        xyxy = around(cells + raw[kept, :2], np.exp(raw[kept, 2:])) * stride
        found.append(Detections(xyxy, np.full(len(kept), Kind.FACE), scores[kept]))
        points.append((marks[kept].reshape(-1, 5, 2) + cells[:, None]) * stride)
    return Detections.join(found), np.concatenate(points)
