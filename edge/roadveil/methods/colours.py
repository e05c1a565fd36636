"""Two changes of colour that T/CSAC 007 lists. Neither hides a face or a plate."""

from itertools import permutations

import numpy as np

from roadveil.canvas import Box, Canvas
from roadveil.methods.noise import system_uniform

_ORDERS = np.array(list(permutations(range(3))))
_OFFSET_BGR = np.array([24, 32, 40], np.float32)
"""For each level."""


def shuffle(canvas: Canvas, box: Box, level: int) -> None:
    """Each pixel's red, green and blue, in a random order of its own."""
    bgr = canvas.read_bgr(box)
    orders = _ORDERS[(system_uniform(bgr.shape[:2]) * len(_ORDERS)).astype(int)]
    canvas.write_bgr(box, np.take_along_axis(bgr, orders, axis=2))


def offset(canvas: Canvas, box: Box, level: int) -> None:
    """What passes white starts again at black."""
    canvas.write_bgr(box, (canvas.read_bgr(box) + _OFFSET_BGR * level) % 256)
