"""OWL-ViT as `roadveil add-model` exports it: with its prompts built in, one for each kind."""

import numpy as np

from roadveil_models.boxes import Detections, Floats, Pixels, around
from roadveil_models.outside.inputs import NO_POINTS, planes
from roadveil_models.proposals import sigmoid
from roadveil_models.session import Session

_MEAN_RGB = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)[:, None, None]
_DEVIATION_RGB = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)[:, None, None]
_PADDING = 114


def decode(session: Session, bgr: Pixels, min_score: float) -> tuple[Detections, Floats]:
    batch = planes(session, bgr[..., ::-1], _PADDING) / np.float32(255)
    logits, boxes = (output[0] for output in session.run((batch - _MEAN_RGB) / _DEVIATION_RGB))
    xyxy = around(boxes[:, :2], boxes[:, 2:]) * (batch.shape[:1:-1] * 2)
    scores = sigmoid(logits.max(axis=1))
    return Detections(xyxy, logits.argmax(axis=1), scores)[scores >= min_score], NO_POINTS
