"""Detection models that Ultralytics exported to ONNX: every YOLO, and RT-DETR."""

import ast

import numpy as np

from roadveil_models.boxes import Detections, Floats, Pixels, around
from roadveil_models.outside.inputs import NO_POINTS, planes
from roadveil_models.session import Session

_PADDING = 114


def class_names(session: Session) -> dict[int, str]:
    if session.metadata.get("task") != "detect":
        raise ValueError("it is not a detection model that Ultralytics exported")
    return dict(ast.literal_eval(session.metadata["names"]))


def is_transformer(session: Session) -> bool:
    return session.metadata.get("head") == "RTDETRDecoder"


def decode(session: Session, bgr: Pixels, min_score: float) -> tuple[Detections, Floats]:
    """Kinds are the model's own class numbers."""
    batch = planes(session, bgr[..., ::-1], _PADDING) / np.float32(255)
    rows = session.run(batch)[0][0]
    if rows.shape[1] == 6 and not (rows[:, 5] % 1).any():  # The model has chosen its boxes itself.
        xyxy, classes, scores = rows[:, :4], rows[:, 5], rows[:, 4]
        if is_transformer(session):
            xyxy = around(rows[:, :2], rows[:, 2:4]) * (batch.shape[:1:-1] * 2)
    elif len(rows) == 4 + len(class_names(session)):
        xyxy = around(rows[:2].T, rows[2:4].T)
        classes, scores = rows[4:].argmax(axis=0), rows[4:].max(axis=0)
    else:
        raise ValueError("its output has another layout; give its .pt file instead")
    return Detections(xyxy, classes.astype(int), scores)[scores >= min_score], NO_POINTS
