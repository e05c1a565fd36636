"""What the decoders of outside models share."""

from collections.abc import Callable

import cv2
import numpy as np

from roadveil_models.boxes import Detections, Floats, Pixels
from roadveil_models.session import Session

Decoder = Callable[[Session, Pixels, float], tuple[Detections, Floats]]
"""From a BGR picture and a least score to every box, duplicates too, and each one's points."""

NO_POINTS: Floats = np.zeros((0, 0, 2))
_ALIGNMENT = 32


def fixed_size_wh(session: Session) -> tuple[int, int] | None:
    """The size of picture that a network insists on, if any."""
    height, width = session.input_shape[-2:]
    return (width, height) if isinstance(width, int) and isinstance(height, int) else None


def planes(session: Session, pixels: Pixels, padding: int = 0) -> Floats:
    """A batch of one, channels first, padded below and beside to a size that the network takes."""
    height, width = pixels.shape[:2]
    fixed = fixed_size_wh(session)
    beside, below = (
        (fixed[0] - width, fixed[1] - height)
        if fixed
        else (-width % _ALIGNMENT, -height % _ALIGNMENT)
    )
    padded = cv2.copyMakeBorder(
        pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=[padding] * 3
    )
    return np.ascontiguousarray(padded.transpose(2, 0, 1)[None], np.float32)
