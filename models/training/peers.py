"""YuNet and HyperLPR3 at one scale, as teachers and for comparison with ours."""

from roadveil_models.boxes import Detections, Floats, Pixels
from roadveil_models.outside import TYPES
from roadveil_models.session import Session
from roadveil_models.yuv import resize


def look(
    name: str, session: Session, bgr: Pixels, scale: float, min_score: float
) -> tuple[Detections, Floats]:
    """Every cell's box and points, duplicates too. `name` is the type of outside model."""
    small = resize(bgr, (round(bgr.shape[1] * scale), round(bgr.shape[0] * scale)))
    found, points = TYPES[name].decode(session, small, min_score)
    return Detections(found.xyxy / scale, found.kinds, found.scores), points / scale
